"""Train the enlarger on a folder of photos. Run it again after an interruption, and it goes on where it stopped."""

import argparse
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import blurred, to_tensor
from sketch2photo.images.sizes import fit as fitted
from sketch2photo.models.enlarger import Enlarger
from sketch2photo.runtime.memory import tune_memory
from sketch2photo.weights.enlarger import PATH
from weights.training.backbone import DEVICE
from weights.training.fit import fit, zero
from weights.training.pairs import write

STEPS, BATCH, RATE = 7000, 8, 4e-3
SIDE, MARGIN = 80, 8  # of a crop; the margin is left out of the losses, as the network sees padding there
CROPS = 12  # of each photo
SHRINKING = 0.75  # makes a photo crisp, and hides its JPEG blocks
MOST_BLUR = 1.8  # in the photo's pixels; painted pictures are softer than photos
MOST_JITTER = 0.4  # likewise; painted edges are a little ragged
TEXTURE_WEIGHT = 0.04
FAINTEST_POWER = 4e-5  # below it, the spectrum is a camera's noise


def train_enlarger(photos: list[Path], steps: int, checkpoint: Path) -> Enlarger:
    rng = np.random.default_rng(0)
    crops = torch.cat([_crops(path, rng) for path in photos])
    torch.manual_seed(0)
    enlarger = Enlarger()
    zero(enlarger.pixels_out, *(block.branch[-1] for block in enlarger.blocks))

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        with torch.autocast(DEVICE.type, enabled=False):
            photo = torch.cat([_turned(crops[i], rng) for i in rng.integers(len(crops), size=BATCH)]).to(DEVICE) / 255
            small = torch.cat([_halved(one, rng) for one in photo.split(1)])
        return _losses(*(whole[..., MARGIN:-MARGIN, MARGIN:-MARGIN] for whole in (enlarger(small), photo)))

    fit(enlarger, losses, steps, RATE, checkpoint)
    return enlarger.cpu()


def _crops(path: Path, rng: np.random.Generator) -> Tensor:
    """uint8 [N, 3, SIDE, SIDE]: the sharper half of random crops."""
    image = Image.open(path).convert("RGB")
    photo = to_tensor(image, fitted(image.size, round(SHRINKING * min(max(image.size), 800))))
    if min(photo.shape[1:]) <= SIDE:
        return torch.empty(0, 3, SIDE, SIDE, dtype=torch.uint8)
    corners = rng.integers(np.array(photo.shape[1:]) - SIDE, size=(2 * CROPS, 2))
    crops = torch.stack([photo[:, y : y + SIDE, x : x + SIDE] for y, x in corners])
    return (255 * crops[crops.diff().abs().mean((1, 2, 3)).topk(CROPS).indices]).round().byte()


def _turned(crop: Tensor, rng: np.random.Generator) -> Tensor:
    return (crop.flip(2) if rng.random() < 0.5 else crop).rot90(int(rng.integers(4)), (1, 2))[None]


def _halved(photo: Tensor, rng: np.random.Generator) -> Tensor:
    """As the painter would have made it: soft, and with lone dots, a weave and grain that must not be enlarged."""
    places = F.affine_grid(torch.eye(2, 3, device=DEVICE)[None], list(photo.shape), align_corners=False)
    jitter = F.interpolate(torch.randn(1, 2, SIDE // 3, SIDE // 3, device=DEVICE), SIDE, mode="bicubic").movedim(1, -1)
    places = places + rng.uniform(0, MOST_JITTER) * 2 / SIDE * jitter
    photo = F.grid_sample(photo, places, "bicubic", "border", align_corners=False)
    small = F.interpolate(blurred(photo, rng.uniform(0.1, MOST_BLUR)), scale_factor=0.5, mode="bicubic", antialias=True)
    noise = torch.randn(4, 1, *small.shape[2:], device=DEVICE)
    dots = noise[0] * (torch.rand_like(noise[0]) < 0.03)
    weave = F.avg_pool2d(noise[1], (1, 7), 1, (0, 3)) + F.avg_pool2d(noise[2], (7, 1), 1, (3, 0))
    faults = (0.08 * dots, 0.025 * weave, 0.01 * noise[3])
    return (255 * (small + sum(rng.random() ** 2 * fault for fault in faults))).round() / 255


@torch.autocast(DEVICE.type, enabled=False)
def _losses(picture: Tensor, photo: Tensor) -> dict[str, Tensor]:
    error = picture - photo
    lattice = F.avg_pool2d(F.pixel_unshuffle(error, 2), 8)  # what repeats with the network's stride
    return {
        "pixels": error.abs().mean() + F.avg_pool2d(error, 4).abs().mean(),
        "artefacts": (error - error.mean(1, keepdim=True)).abs().mean() + lattice.abs().mean(),
        # Pixels alone would teach blur, as nothing says where an edge lies. The spectrum asks for a crisp one.
        "texture": TEXTURE_WEIGHT * (_spectrum(picture) - _spectrum(photo)).abs().mean(),
    }


def _spectrum(pictures: Tensor) -> Tensor:
    """The logarithm of the amplitude at each frequency, around each place [B, 40, h, w]."""
    window = torch.hann_window(10, False, device=pictures.device)[1:-1]
    tiles = pictures.mean(1).unfold(1, 8, 4).unfold(2, 8, 4)
    tiles = (tiles - tiles.mean((3, 4), keepdim=True)) * window * window[:, None]
    power = torch.view_as_real(torch.fft.rfft2(tiles, norm="ortho")).square().sum(-1)
    return 0.5 * (F.avg_pool2d(power.flatten(3).movedim(-1, 1), 2, 1) + FAINTEST_POWER).log()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="holds JPEG files, at any depth")
    parser.add_argument("--work", type=Path, default=Path("build/training"), help="for the checkpoint")
    parser.add_argument("--out", type=Path, default=PATH)
    parser.add_argument("--steps", type=int, default=STEPS)
    given = parser.parse_args()
    if not (photos := sorted(path for path in given.photos.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))):
        parser.error(f"{given.photos} holds no JPEG files")
    tune_memory()
    given.work.mkdir(parents=True, exist_ok=True)
    enlarger = train_enlarger(photos, given.steps, given.work / "enlarger.pt")
    write({key: tensor.half().contiguous() for key, tensor in enlarger.state_dict().items()}, given.out)


if __name__ == "__main__":
    main()
