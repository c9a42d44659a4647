"""`evaluate`, on real ViT-B/32. LPIPS and Inception get random weights, placed in torch.hub's cache."""

import json
import shutil

import pytest
import tiny
import torch
import torchvision
from PIL import Image
from torch_fidelity.feature_extractor_inceptionv3 import URL_INCEPTION_V3, FeatureExtractorInceptionV3

from sketch2photo.evaluation import metrics
from sketch2photo.evaluation.pairs import find_pairs
from sketch2photo.output.result import save_image

NAMES = ("castle", "teapot", "zebra")


@pytest.fixture(autouse=True)
def hub_cache(tmp_path, monkeypatch):
    def refuse(*arguments, **settings):
        raise OSError("no network in tests")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setattr(torch.hub, "download_url_to_file", refuse)
    (cache := tmp_path / "torch" / "hub" / "checkpoints").mkdir(parents=True)
    yield cache
    shutil.rmtree(cache)


@pytest.fixture
def folder(tmp_path):
    """A folder in which each name holds the example result of a class, without its settings."""

    def make(folder_name, **classes):
        (made := tmp_path / folder_name).mkdir()
        for name, class_name in classes.items():
            Image.open(tiny.EXAMPLES / "results" / f"{class_name}.jpg").save(made / f"{name.replace('_', '.')}.png")
        return made

    return make


@pytest.fixture
def evaluate(cli):
    def run(photos, *arguments):
        labels = tiny.EXAMPLES / "labels.csv"
        outcome = cli("evaluate", tiny.EXAMPLES, photos, "--labels", labels, "--clip", "clip", "--json", *arguments)
        return {figure["metric"]: figure for figure in json.loads(outcome.out)["figures"]}

    return run


def test_true_pairs_score_above_shuffled_ones(folder, evaluate):
    true = evaluate(folder("true", **dict(zip(NAMES, NAMES, strict=True))))
    shuffled = evaluate(folder("shuffled", castle="teapot", teapot="zebra", zebra="castle"))
    assert true["clip_prompt_score"]["value"] > 90 > 10 > shuffled["clip_prompt_score"]["value"]
    assert true["clip_feature_distance"]["value"] < shuffled["clip_feature_distance"]["value"]
    assert "ViT-B-32" in true["clip_prompt_score"]["model"]
    assert (true["fid"]["value"], true["fid"]["note"]) == (None, "needs --reference")


def test_diversity_is_zero_only_for_equal_variants(folder, evaluate, hub_cache):
    name = torchvision.models.AlexNet_Weights.IMAGENET1K_V1.url.rpartition("/")[2]
    torch.save(torchvision.models.alexnet().state_dict(), hub_cache / name)
    same = evaluate(folder("same", zebra="zebra", zebra_v2="zebra", castle="castle"))["lpips_diversity"]
    varied = evaluate(folder("varied", zebra="zebra", zebra_v2="castle", zebra_v3="teapot"))["lpips_diversity"]
    assert (same["count"], same["value"], varied["count"]) == (1, 0, 3)
    assert varied["value"] > 0


@pytest.fixture
def inception(hub_cache, monkeypatch):
    with monkeypatch.context() as unloaded:
        unloaded.setattr(FeatureExtractorInceptionV3, "load_state_dict", lambda *arguments: None)
        torch.save({}, hub_cache / URL_INCEPTION_V3.rpartition("/")[2])
        inception = FeatureExtractorInceptionV3("inception", ["2048"])
    torch.manual_seed(0)
    for weight in (parameter for parameter in inception.parameters() if parameter.ndim == 4):
        torch.nn.init.kaiming_normal_(weight)
    torch.save(inception.state_dict(), hub_cache / URL_INCEPTION_V3.rpartition("/")[2])
    return inception.eval()


def test_fid_has_the_standard_features_and_sums_them_on_the_cpu(inception):
    pixels = torch.randint(256, (1, 3, 256, 256), dtype=torch.uint8, generator=torch.manual_seed(0))
    fid = metrics._fid(torch.device("cpu"))
    fid.update(pixels / 255, real=True)
    torch.testing.assert_close(fid.real_features_sum.float(), inception(pixels)[0][0])
    elsewhere = metrics._fid(torch.device("meta"))
    assert (next(elsewhere.inception.parameters()).is_meta, elsewhere.real_features_sum.is_cpu) == (True, True)


@pytest.mark.slow
def test_fid_is_lowest_against_the_photos_themselves(folder, evaluate, hub_cache, inception):
    photos, sketches = folder("photos", zebra="zebra", castle="castle"), hub_cache / "drawn"
    tiny.sketch_folder(sketches, "a.png", "b.png")
    near, far = (evaluate(photos, "--reference", reference)["fid"]["value"] for reference in (photos, sketches))
    assert abs(near) < 0.01 * far


def test_a_metric_whose_model_is_out_of_reach_says_so(cli, folder):
    run = cli("evaluate", tiny.EXAMPLES, folder("photos", zebra="zebra", zebra_v2="castle"), "--clip", "clip")
    assert run.status == 1
    assert "cannot load the model for LPIPS (no network in tests)" in run.err


def test_photos_are_paired_by_name_without_sheets(tmp_path):
    sketches = tiny.sketch_folder(tmp_path / "in", "a.png", "a.jpg", "x/b.png", "alone.png")
    names = ("a.png.png", "a.jpg.png", "x/b.jpg", "x/b.v2.png", "x/b.sheet.png", "stray.png")
    pairs, unpaired = find_pairs(sketches, tiny.sketch_folder(tmp_path / "out", *names))
    found = {pair.sketch.name: [photo.name for photo in pair.photos] for pair in pairs}
    assert (found, unpaired) == ({"a.jpg": ["a.jpg.png"], "a.png": ["a.png.png"], "b.png": ["b.jpg", "b.v2.png"]}, 1)


def test_a_variant_that_outlived_its_result_is_not_scored(tmp_path):
    for name, class_name in {"a.png": "hen", "a.v2.png": "hen", "a.v3.png": "tench"}.items():
        save_image(Image.new("RGB", (8, 8)), tmp_path / "out" / name, {"class_name": class_name}, overwrite=False)
    (pair,), _ = find_pairs(tiny.sketch_folder(tmp_path / "in", "a.png"), tmp_path / "out")
    assert [photo.name for photo in pair.photos] == ["a.png", "a.v2.png"]
