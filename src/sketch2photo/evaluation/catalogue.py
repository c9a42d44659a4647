"""The judges' weights. They are not in `weights.catalogue`, so that no method can be steered by them."""

from sketch2photo.weights.catalogue import OnHub

VIT = OnHub(
    "judge-vit",
    "evaluate",
    0.35,
    "ViT-B/16",
    "google/vit-base-patch16-224",
    "3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3",
    ("model.safetensors", "config.json"),
    sha256="1cea07110a4a47edc51420b2dda6f3b8b58e7256e8f44b4ea6aa9696162ccb5d",
    other_sha256=("abdf73cc4ce79495a83f32a8c9265daa7a1363f5a3efa4704c88a6e7f45ad19d",),
)
RESNET50 = OnHub(
    "judge-resnet",
    "evaluate --truth",
    0.1,
    "ResNet-50",
    "microsoft/resnet-50",
    "34c2154c194f829b11125337b98c8f5f9965ff19",
    ("model.safetensors", "config.json"),
    sha256="9c6061af1f450bb0847e529fd742aa5066017be379c71bbf5546b198e5b13a1e",
    other_sha256=("a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e",),
)

JUDGES = {entry.name: entry for entry in (VIT, RESNET50)}
