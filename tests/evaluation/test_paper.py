"""The paper's metrics, on real ViT-B/32. LPIPS and Inception get random weights, placed in torch.hub's cache."""

import json
import shutil

import pytest
import tiny
import torch
import torchvision
from PIL import Image
from torch_fidelity.feature_extractor_inceptionv3 import URL_INCEPTION_V3, FeatureExtractorInceptionV3

import sketch2photo
from sketch2photo.evaluation import paper

pytestmark = pytest.mark.usefixtures("planted_classifier")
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
    same = evaluate(folder("same", zebra="zebra", zebra_v2="zebra", castle="castle"), "--clip", "none")[
        "lpips_diversity"
    ]
    varied = evaluate(folder("varied", zebra="zebra", zebra_v2="castle", zebra_v3="teapot"), "--clip", "none")[
        "lpips_diversity"
    ]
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
    fid = paper.Fid(torch.device("cpu")).sums
    fid.update(pixels / 255, real=True)
    torch.testing.assert_close(fid.real_features_sum.float(), inception(pixels)[0][0])
    elsewhere = paper.Fid(torch.device("meta")).sums
    assert (next(elsewhere.inception.parameters()).is_meta, elsewhere.real_features_sum.is_cpu) == (True, True)


@pytest.mark.slow
def test_fid_is_lowest_against_the_photos_themselves(folder, inception):
    photos = folder("photos", zebra="zebra", castle="castle")
    shuffled = folder("shuffled", zebra="teapot", castle="volcano")
    scores = sketch2photo.evaluate(tiny.EXAMPLES, shuffled, photos, reference=photos, clip="none", on_note=print)
    far, near = (run.figures["fid"].value for run in scores.runs)
    assert abs(near) < 0.01 * far


def test_a_model_that_is_out_of_reach_costs_only_its_metrics_unless_it_was_asked_for(cli, folder, monkeypatch):
    def unreachable(entry):
        raise sketch2photo.WeightsError(f"cannot download {entry.name}")

    monkeypatch.setattr("sketch2photo.weights.hub.read_tensors", unreachable)
    command = ("evaluate", tiny.EXAMPLES, folder("photos", zebra="zebra", zebra_v2="castle"))
    run = cli(*command)
    assert (run.status, run.out.splitlines()[1].split()[0]) == (0, "structure")
    assert run.err.count("cannot download clip-rn101") == 1
    assert "cannot load the model for LPIPS (no network in tests)" in run.err
    assert cli(*command, "--clip", "clip-rn101").status == cli(*command, "--reference", command[2]).status == 1
