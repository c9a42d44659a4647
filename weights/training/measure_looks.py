"""Measuring the looks that ship with the planner."""

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import PROMPT, space
from sketch2photo.models.clip import RESOLUTION, to_patches
from sketch2photo.models.looks import Looks
from sketch2photo.models.planner import Planner
from weights.training.backbone import DEVICE, DTYPE, resized
from weights.training.dataset import Pairs, photo_of, standardised, thumbnails
from weights.training.train_planner import LOW, region_looks

MOST_A_LABEL = 14


def name_contents(clip: Embedder, labels: list[str]) -> dict[str, Tensor]:
    names = sorted(set(labels))
    texts = torch.cat([clip.embed_texts(*map(PROMPT.format, names[i : i + 50])) for i in range(0, len(names), 50)])
    return dict(zip(names, space().text_content(texts), strict=True))


@torch.no_grad()
def measure_looks(pairs: Pairs, planner: Planner, clip: Embedder, texts: dict[str, Tensor]) -> Looks:
    """Of each label, the photos with the best masks. A label with no trusted mask keeps its photos even so."""
    tower, rows = clip.image_tower.to(DEVICE, DTYPE), []
    by_label: dict[str, list[int]] = {}
    for index, label in enumerate(pairs.labels):
        by_label.setdefault(label, []).append(index)
    for number, (label, indices) in enumerate(tqdm(by_label.items(), "looks", mininterval=20)):
        chosen = [
            pairs[i] for i in sorted(pairs.clean.get(label, indices), key=lambda i: -pairs.quality[i])[:MOST_A_LABEL]
        ]
        embeddings = tower(to_patches(resized([photo_of(pair) for pair in chosen], RESOLUTION)).to(DEVICE)).cpu()
        for pair, content in zip(chosen, F.normalize(embeddings - space().photo_style, dim=1), strict=True):
            photo, mask = thumbnails(pair)
            regions = torch.cat([mask, (1 - mask) * (1 - LOW), (1 - mask) * LOW])
            looks = region_looks(planner, standardised(pair["tokens"]), photo, regions)
            rows.append((torch.tensor(number), content, *looks))
    return Looks(torch.stack([texts[label] for label in by_label]), *map(torch.stack, zip(*rows, strict=True)))
