"""ResNet-18 (He et al. 2016) as timm lays it out, with each batch norm folded into its convolution."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.models.parts import State, assemble, damped

MEAN, STD = 0.45, 0.225  # ImageNet's, which differ little between channels
STEEPNESS, BRANCH_GRADIENT = 5, 0.7


def relu(x: Tensor) -> Tensor:
    """With a sigmoid's slope in place of the step, gradients are smoother, and paint cleaner pictures."""
    return _Relu.apply(x)


class _Relu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return x.relu()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (x,) = ctx.saved_tensors
        return grad * (x * (STEEPNESS * x.square().mean((1, 2, 3), keepdim=True).rsqrt())).sigmoid_()


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.conv2 = nn.Conv2d(before, after, 3, stride, 1), nn.Conv2d(after, after, 3, 1, 1)
        self.downsample = nn.Sequential(nn.Conv2d(before, after, 1, stride)) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return relu(self.conv2(relu(self.conv1(damped(x, BRANCH_GRADIENT)))) + self.downsample(x))


class ResNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(before, after), Block(after, after))
            for before, after in ((64, 64), (64, 128), (128, 256), (256, 512))
        )
        self.class_weights = nn.Parameter(torch.empty(1000, 512))

    def forward(self, images: Tensor) -> Tensor:
        """RGB [B, 3, H, W] in [0, 1] to float32 features [B, 512], which `class_weights` turn into ImageNet logits."""
        x = ((images - MEAN) / STD).to(self.conv1.weight.dtype, memory_format=torch.channels_last)
        x = relu(F.max_pool2d(self.conv1(x), 3, 2, 1))
        return self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)).float()


def resnet(state: State) -> ResNet:
    folded = {"class_weights": state["fc.weight"]}
    for norm in (key.removesuffix(".running_mean") for key in state if key.endswith(".running_mean")):
        conv = norm.replace("bn", "conv").replace("downsample.1", "downsample.0")
        scale = state[f"{norm}.weight"] * torch.rsqrt(state[f"{norm}.running_var"] + 1e-5)
        folded[f"{conv}.weight"] = state[f"{conv}.weight"] * scale.view(-1, 1, 1, 1)
        folded[f"{conv}.bias"] = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * scale
    return assemble(ResNet, folded)
