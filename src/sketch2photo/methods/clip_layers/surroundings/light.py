"""Colours by daylight, as they look in another light."""

from torch import Tensor

from sketch2photo.images.pixels import saturated
from sketch2photo.methods.clip_layers.surroundings.noise import rgb
from sketch2photo.methods.clip_layers.surroundings.vocabulary import Light

ON_OBJECTS = 0.55  # how much of a light objects take: a photographer would see to it that their colours show


def lit(colours: Tensor, light: Light, strength: float = ON_OBJECTS) -> Tensor:
    """RGB [1, 3, H, W] on the CPU."""
    return rgb(light.gain) ** strength * saturated(colours, light.saturation**strength)
