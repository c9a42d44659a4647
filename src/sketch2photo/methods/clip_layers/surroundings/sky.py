"""The sky, and the sun, moon and clouds in it. They are light and not things, so they are computed and not planned."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import blurred
from sketch2photo.methods.clip_layers.scene.records import Kind
from sketch2photo.methods.clip_layers.surroundings.noise import Noise, ramp, rgb
from sketch2photo.methods.clip_layers.surroundings.vocabulary import Light

BODIES = ("sun", "moon", "cloud")
STARS = 3.1  # how many standard deviations a pixel of noise needs, to be a star
SUN, SUN_GLOW, MOON = (1, 0.99, 0.94), (1, 0.9, 0.62), (0.92, 0.92, 0.87)


def sky(light: Light, horizon: float, noise: Noise) -> Tensor:
    """RGB [1, 3, H, W] down to the row `horizon`."""
    height = (1 - noise.rows / max(horizon, 1)).clamp(0, 1)
    picture = torch.lerp(rgb(light.horizon), rgb(light.zenith), (height**0.7).expand_as(noise.white))
    if light.stars:
        picture = picture + 0.9 * (noise.white - STARS).clamp(0, 0.9) * ramp(height, 0, 0.4)
    if not light.cover:
        return picture
    # Clouds are smaller and flatter towards the horizon.
    nearness = ramp(height, 0.1, 0.7)
    density = nearness.sqrt() * noise.fractal(330, 130, 0.48) + (1 - nearness).sqrt() * noise.fractal(230, 42, 0.45)
    density = density + torch.special.ndtri(torch.tensor(light.cover))
    return picture.lerp(_lit_cloud(density, light), 0.93 * ramp(density, -0.35, 1.3) * ramp(height, -0.15, 0.3))


def with_body(picture: Tensor, kind: Kind, region: Tensor, light: Light, noise: Noise) -> Tensor:
    """The sky with a sun, a moon or a cloud over `region` [1, 1, H, W]."""
    area = region.sum().clamp(min=1)
    radius = float(area / torch.pi) ** 0.5
    if kind == "cloud":
        body = blurred(region, 0.22 * radius)
        density = (5 * body - 1.6 + noise.fractal(radius, 0.8 * radius, 0.5) * 1.6 * body.sqrt() * (1.15 - body))[0, 0]
        return picture.lerp(_lit_cloud(density, light), ramp(density, -0.3, 1.4))
    y, x = ((region * along).sum() / area for along in (noise.rows, noise.columns))
    distance = ((noise.rows - y).square() + (noise.columns - x).square()).sqrt() / radius
    if kind == "moon" or light.stars:  # at night, a disc with rays is the moon too
        face = rgb(MOON) * (1 - 0.2 * ramp(noise.fractal(radius, radius), -0.3, 1.2))
        region = region if kind == "moon" else ramp(-distance, -1.05, -0.95)[None, None]
        glow = 0.3 * blurred(region, radius) + 0.08 * (-distance / 3).exp()
        return picture.lerp(rgb(MOON), glow).lerp(face, ramp(blurred(region, 1.5), 0.3, 0.7))
    rays = 1 + 0.16 * (7 * torch.atan2(noise.rows - y, noise.columns - x)).cos().abs() ** 6
    glow = rgb(SUN_GLOW) * (1.5 * (-distance / rays).exp() + 0.4 * (-distance / 5).exp()).clamp(max=1)
    return (1 - (1 - picture) * (1 - glow)).lerp(rgb(SUN), ramp(-distance, -1.15, -0.6))


def _lit_cloud(density: Tensor, light: Light) -> Tensor:
    """Darker where more cloud lies above."""
    above = blurred(F.pad(density[None, None].clamp(0, 3), (0, 0, 6, -6), "replicate"), 2.5)
    return torch.lerp(rgb(light.cloud), 0.45 * (rgb(light.zenith) + rgb(light.cloud)), (0.2 * above).clamp(max=1))
