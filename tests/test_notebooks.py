"""The library as a notebook uses it. On the tiny MaskGIT."""

import io

import numpy as np
import pytest
import tiny
import torch
from PIL import Image

import sketch2photo
from sketch2photo import OutputError, SketchError, Translator, UsageError, prepare
from sketch2photo.output.result import read_record

PIXELS = np.array(Image.open(tiny.EXAMPLES / "zebra.png").convert("RGB").reduce(8))
TENSOR = torch.from_numpy(PIXELS).permute(2, 0, 1) / 255


@pytest.fixture
def small(tmp_path):
    return tiny.sketch_folder(tmp_path / "in", "a.png") / "a.png"


@pytest.fixture
def result(tiny_weights, small):
    return sketch2photo.translate(small, class_name="hen", method="masksketch", steps=1, seed=np.int64(3), device="cpu")


@pytest.mark.parametrize(
    "source",
    [PIXELS, PIXELS / 255, PIXELS.astype(int), PIXELS.astype(np.uint16) * 257, TENSOR, TENSOR[None].requires_grad_()],
)
def test_arrays_and_tensors_are_read_as_their_picture(source):
    assert np.array_equal(prepare(source, raw=True), PIXELS)


@pytest.mark.parametrize("source", [PIXELS[..., 0] > 128, (TENSOR[:1] > 128 / 255).bfloat16()])
def test_a_mask_is_black_and_white(source):
    assert np.array_equal(prepare(source, raw=True).convert("L"), 255 * (PIXELS[..., 0] > 128))


class Endless:
    def read(self, size):
        return bytes(size)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (TENSOR * 2 - 1, "scale them to run from 0 to 1"),
        (PIXELS * np.nan, "from nan"),
        (torch.stack([TENSOR, TENSOR]), "give one picture"),
        (np.zeros((0, 8)), "the array is empty"),
        (np.full((8, 8), "a"), "give integers or floats"),
        (io.StringIO("<svg/>"), "open it with 'rb'"),
        (b"hello", "the file is not an image"),
        (Endless(), "is over 2 MB"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_picture_is_refused(source, cause, monkeypatch):
    monkeypatch.setattr("sketch2photo.sketch.sources.MAX_DOCUMENT_BYTES", 2_000_000)
    with pytest.raises(SketchError, match=cause):
        prepare(source)


def test_like_repeats_a_result_from_a_file_object(result, small, tmp_path):
    translator = Translator(torch.device("cpu"))
    with small.open("rb") as file:
        again = translator.translate(file, like=result, seed=None)
        other = translator.translate(file, like=result.save(tmp_path / "saved.png"), seed=4)
    assert (again.settings, again.image) == (result.settings, result.image)
    assert other.settings == result.settings | {"seed": 4}
    with pytest.raises(OutputError, match="the input itself"):
        again.save(small, overwrite=True)
    sketch2photo.translate_folder(small.parent, tmp_path / "out", like=result, translator=translator)
    assert read_record(tmp_path / "out" / "a.png")["class_name"] == "hen"


def test_a_result_shows_itself_and_saves_to_file_objects(result, tmp_path):
    result.save(buffer := io.BytesIO())
    assert buffer.getvalue() == result._repr_png_() == result.save(tmp_path / "a.png").read_bytes()
    result.save(buffer := io.BytesIO(), format="webp")
    with (tmp_path / "a.jpg").open("wb") as file:
        result.save(file)
    assert [Image.open(saved).format for saved in (buffer, tmp_path / "a.jpg")] == ["WEBP", "JPEG"]
    with pytest.raises(OutputError, match="opened with 'wb'"):
        result.save(io.StringIO())
    with pytest.raises(OutputError, match="pass `overwrite=True`"):
        result.save(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure_share": 2}, "^`structure_share` must be"),
        ({"style": "ink", "style_from": "."}, "^give `style` or `style_from`, not both"),
        ({"method": "my --size x"}, "^`method` must .* not 'my --size x'"),
        ({"prompt": "a fox"}, "`class_name` takes any English text"),
        ({"fidelty": 1}, r"did you mean `fidelity`\?"),
        ({"like": 3}, "^`like` takes a Result"),
    ],
)
def test_errors_name_the_keyword(small, options, message):
    with pytest.raises(UsageError, match=message):
        sketch2photo.translate(small, device="cpu", **options)
