"""`crop` on its way from the command and the options to the stored record."""

from pathlib import Path

from drawings import house
from PIL import Image, ImageOps

from sketch2photo import Options
from sketch2photo.output.like import options_like
from sketch2photo.output.result import describe, read_record, upgraded
from sketch2photo.sketch.jobs import read_job

SMALL = ImageOps.expand(house(size=(160, 120)), 400, "white")


def test_prepare_suggests_crop_and_takes_it(cli, tmp_path):
    SMALL.save(source := tmp_path / "small.png")
    assert "--crop frames it" in cli("prepare", source, "-o", tmp_path / "whole.png").err
    assert cli("prepare", source, "--crop", "-o", tmp_path / "cropped.png").err == ""
    assert Image.open(tmp_path / "cropped.png").size == read_job(source, Options(crop=True)).sketch.size < (200, 200)


def test_crop_is_stored_only_when_set_so_that_earlier_results_stay_finished():
    stored = Path(__file__).parents[1] / "stored" / "format1.png"
    assert describe(options_like(stored)).items() <= upgraded(read_record(stored)).items()
    assert describe(options_like(stored, crop=True))["crop"] is True
