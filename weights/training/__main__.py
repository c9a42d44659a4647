"""Train the weights of clip-layers. Run it again after an interruption, and it goes on where it stopped."""

import argparse
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from sketch2photo.clip.embedder import Embedder
from sketch2photo.methods.clip_layers.surroundings import swatches
from sketch2photo.models.painter import PainterConfig
from sketch2photo.models.planner import PlannerConfig
from sketch2photo.runtime.memory import tune_memory
from sketch2photo.weights.trained import PATH, Trained
from weights.training.backbone import DEVICE
from weights.training.dataset import Pairs
from weights.training.measure_looks import measure_looks, name_contents
from weights.training.measure_swatches import measure_swatches
from weights.training.pairs import Segment, calibrate, make_pairs, write
from weights.training.segmentation import Segmenter
from weights.training.train_colourist import train_colourist
from weights.training.train_painter import train_painter
from weights.training.train_planner import plan_of, train_planner


@dataclass(frozen=True)
class Recipe:
    planner: PlannerConfig = field(default_factory=PlannerConfig)
    painter: PainterConfig = field(default_factory=PainterConfig)
    planner_steps: int = 3300
    painter_steps: int = 6000
    colourist_steps: int = 3000


def train(photos: Path, sketches: Path, work: Path, out: Path, recipe: Recipe, segment: Segment) -> None:
    paths = sorted(path for path in photos.glob("*/*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    paths = [paths[index] for index in np.random.default_rng(0).permutation(len(paths))]
    if not (calibration_path := work / "calibration.safetensors").exists():
        write(calibrate(paths, sketches, segment), calibration_path)
    calibration = load_file(calibration_path)
    make_pairs(paths, sketches, segment, calibration, work)

    pairs, clip = Pairs(work), Embedder(DEVICE)
    texts = name_contents(clip, pairs.labels)
    planner = train_planner(pairs, texts, recipe.planner, recipe.planner_steps, work / "planner.pt")
    plans = partial(plan_of, planner, pairs, texts)
    painter = train_painter(pairs, plans, calibration, recipe.painter, recipe.painter_steps, work / "painter.pt")
    colourist = train_colourist(pairs, recipe.colourist_steps, work / "colourist.pt")
    looks = measure_looks(pairs, planner, clip, texts)
    trained = Trained(planner, colourist, painter, looks, calibration["token_mean"], calibration["token_std"])
    tensors, metadata = trained.stored()
    write(tensors, out, metadata)
    write(measure_swatches(pairs, clip), out.with_name(swatches.PATH.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="holds LABEL/NAME.jpg")
    parser.add_argument("sketches", type=Path, help="holds LABEL/NAME-N.png, drawn by people after some of the photos")
    parser.add_argument("--work", type=Path, default=Path("build/training"), help="for pairs and checkpoints")
    parser.add_argument("--out", type=Path, default=PATH)
    parser.add_argument("--planner-steps", type=int, default=Recipe.planner_steps)
    parser.add_argument("--painter-steps", type=int, default=Recipe.painter_steps)
    given = parser.parse_args()
    for folder in (given.photos, given.sketches):
        if not any(folder.glob("*/*")):
            parser.error(f"{folder} has no subfolders with pictures")
    tune_memory()
    recipe = Recipe(planner_steps=given.planner_steps, painter_steps=given.painter_steps)
    train(given.photos, given.sketches, given.work, given.out, recipe, Segmenter())


if __name__ == "__main__":
    main()
