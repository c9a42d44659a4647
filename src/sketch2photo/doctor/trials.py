"""Quick trials with loose bounds, which working weights pass easily and random ones fail."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageOps
from torch import Tensor

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.scoring import ClipScorer
from sketch2photo.images.pixels import to_tensor
from sketch2photo.method_specs import MethodSpec
from sketch2photo.methods.masksketch.networks import tuned_maskgit
from sketch2photo.models.tokenizer import STRIDE
from sketch2photo.models.transformer import Transformer
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.translator import Translator
from sketch2photo.weights.catalogue import CLIP, CLIP_RN101, MASKGIT, MASKGIT_512, VQGAN
from sketch2photo.weights.loaders import load_vqgan

SIDE = 256
MASKED_SHARE = 0.25
LIKELY_SHARE = 1 / 16  # of the codes; a masked token counts as found if its true code is among that many likeliest
TIMES_CHANCE = 4
COLOURS = ("red", "green", "blue", "yellow")
DISC_NAMES = tuple(f"{colour} circle" for colour in COLOURS)


class Verdict(NamedTuple):
    passed: bool
    evidence: str


def picture_trial(translator: Translator, spec: MethodSpec) -> list[Verdict]:
    """One step, at the least size."""
    sketch = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(sketch).ellipse((40, 90, 216, 166), outline="black", width=4)
    result = translator.translate(sketch, method=spec.name, class_name="goldfish", size=spec.sizes[0], steps=1)
    return [Verdict(True, f"made a picture of {result.image.width} px")]


def maskgit_trials(cache: ModelCache, name: str) -> list[Verdict]:
    tokenizer, transformer = tuned_maskgit(cache, name)
    image = _landscape(transformer.config.grid * STRIDE).to(cache.backend.device)
    ids = tokenizer.encode(image)
    return [_round_trip(image, tokenizer.decode(ids)), _fills_masks(transformer, ids.flatten())]


def vqgan_trials(cache: ModelCache, name: str) -> list[Verdict]:
    vqgan, image = cache.get_tuned(load_vqgan, cache.backend.precision_for()), _landscape(SIDE).to(cache.backend.device)
    return [_round_trip(image, (vqgan.decode(vqgan.quantize(vqgan.encode(2 * image - 1))) + 1) / 2)]


def clip_trials(cache: ModelCache, name: str) -> list[Verdict]:
    clip = Embedder(cache.backend.device)
    return [_names_colours(torch.stack([*map(clip.embed_image, _discs())]) @ clip.embed_texts(*DISC_NAMES).T)]


def scorer_trials(cache: ModelCache, name: str) -> list[Verdict]:
    scorer = ClipScorer.load(CLIP_RN101, cache.backend.device)
    return [_names_colours(scorer.class_probabilities(scorer.encode(_discs())[0], DISC_NAMES))]


# By the name of the weights. Any others are tried by the method that uses them.
TRIALS: dict[str, Callable[[ModelCache, str], list[Verdict]]] = {
    MASKGIT.name: maskgit_trials,
    MASKGIT_512.name: maskgit_trials,
    VQGAN.name: vqgan_trials,
    CLIP.name: clip_trials,
    CLIP_RN101.name: scorer_trials,
}


def _round_trip(image: Tensor, decoded: Tensor) -> Verdict:
    mean_colour = image.mean((2, 3), keepdim=True).expand_as(image)
    error, bound = (float(F.l1_loss(guess.clamp(0, 1), image)) for guess in (decoded, mean_colour))
    return Verdict(error < bound, f"round trip off by {error:.3f} (the mean colour: {bound:.3f})")


def _fills_masks(transformer: Transformer, ids: Tensor) -> Verdict:
    """`ids` [N] are a picture's. Its class is left at 0: with so few masked, the neighbours decide."""
    config = transformer.config
    masked = (torch.randperm(len(ids), generator=torch.Generator().manual_seed(0)) < MASKED_SHARE * len(ids)).to(
        ids.device
    )
    tokens = F.pad(ids.masked_fill(masked, config.mask_token), (1, 0), value=config.codes)
    logits = transformer(tokens[None], config.codes)[0, 1:]
    beaten = (logits < logits.gather(1, ids[:, None])).sum(1)  # ties and NaN count against the model
    found = float((beaten >= (1 - LIKELY_SHARE) * config.codes)[masked].float().mean())
    return Verdict(
        found >= TIMES_CHANCE * LIKELY_SHARE, f"{found:.0%} of masked tokens found (chance: {LIKELY_SHARE:.0%})"
    )


def _names_colours(likeness: Tensor) -> Verdict:
    right = int((likeness.argmax(1).cpu() == torch.arange(len(COLOURS))).sum())
    return Verdict(right == len(COLOURS), f"{right} of {len(COLOURS)} colours named")


def _landscape(side: int) -> Tensor:
    """[1, 3, side, side]: a sun and two hills under a fading sky."""
    sky = ImageOps.colorize(Image.linear_gradient("L"), "steelblue", "white")
    draw = ImageDraw.Draw(sky)
    draw.ellipse((170, 30, 220, 80), "gold")
    draw.ellipse((-90, 130, 170, 400), "darkolivegreen")
    draw.ellipse((70, 170, 380, 400), "sienna")
    return to_tensor(sky, (side, side))[None]


def _discs() -> list[Image.Image]:
    discs = [Image.new("RGB", (SIDE, SIDE), "white") for _ in COLOURS]
    for disc, colour in zip(discs, COLOURS, strict=True):
        ImageDraw.Draw(disc).ellipse((32, 32, 224, 224), colour)
    return discs
