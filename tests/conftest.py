import http.server
import os
import shutil
import threading
from types import SimpleNamespace

import pytest
import tiny
import torch
from PIL import Image
from playwright.sync_api import sync_playwright

from sketch2photo import Translator
from sketch2photo.cli import main
from sketch2photo.clip.embedder import Embedder
from sketch2photo.images.sizes import fit
from sketch2photo.job import NamedObject, Picture
from sketch2photo.method_specs import CLIP_LAYERS
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.weights import catalogue, hub, install, store
from sketch2photo.weights.checkpoints import read_checkpoint

DAY = 24 * 60 * 60


def pytest_configure():
    """A timeout of over 24 days, as may be set for a slow mirror, overflows in the hub's HTTP client."""
    if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > DAY:
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(DAY)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs CUDA")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test touches the user's weights or caches, or reaches for an upstream address."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SKETCH2PHOTO_WEIGHTS", str(home / "weights"))
    monkeypatch.setattr("sketch2photo.clip.styles.user_cache_path", lambda name: home / "cache")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)  # the command line moves it
    fetch, download = install._fetch, hub._download

    def loopback_only(item, folder):
        assert all(url.startswith("http://127.0.0.1:") for url in item.urls), "a test tried a real download"
        return fetch(item, folder)

    def all_but_rn101(entry, *arguments):
        assert entry is not catalogue.CLIP_RN101, "a test tried to download RN101"
        return download(entry, *arguments)

    monkeypatch.setattr(install, "_fetch", loopback_only)
    monkeypatch.setattr(hub, "_download", all_but_rn101)


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    return tiny.unpack(tmp_path_factory.mktemp("checkpoints"))


@pytest.fixture(scope="session")
def tiny_part(checkpoints):
    def part(name, layout="torch"):
        return store.Part(name, tiny.CONFIGS[name], read_checkpoint(checkpoints / tiny.FILES[layout][name]))

    return part


@pytest.fixture
def tiny_weights(isolated, tiny_part):
    """Install the tiny models under the real names. The transformer knows ImageNet's first ten classes."""
    store.save(catalogue.MASKGIT, [tiny_part("tokenizer"), tiny_part("transformer")])
    store.save(catalogue.VQGAN, [tiny_part("vqgan")])


@pytest.fixture(scope="session")
def translator():
    """Real CLIP and ResNet, loaded once."""
    return Translator("cpu")


@pytest.fixture(scope="session")
def embedder(translator):
    return translator.model_cache.get(Embedder, translator.backend.device)


@pytest.fixture
def no_models(monkeypatch):
    for loading in ("get", "get_tuned"):
        monkeypatch.setattr(ModelCache, loading, lambda *arguments: pytest.fail("a model was loaded"))


@pytest.fixture
def painted(monkeypatch):
    """The jobs that reach `clip-layers`, which loads nothing and answers each with an empty picture."""
    seen = []

    def generate(models, jobs, options, on_step):
        seen.extend(jobs)
        return [
            Picture(
                Image.new("RGBA" if job.transparent else "RGB", fit(job.sketch.size, options.longer_side)),
                matched=tuple(NamedObject(one.name, (0.123, 0.2, 0.501, 1)) for one in job.objects if not one.place),
            )
            for job in jobs
        ]

    monkeypatch.setattr(f"{CLIP_LAYERS.module}.generate", generate)
    monkeypatch.setattr(Translator, "_load", lambda *arguments: None)
    return seen


@pytest.fixture
def zebra(tmp_path):
    return shutil.copyfile(tiny.EXAMPLES / "zebra.png", tmp_path / "zebra.png")


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        yield context.new_page()


@pytest.fixture
def server():
    """A loopback server. `replies[path]` lists (status, body, bytes to send) for each request; the last repeats."""
    replies, requests = {}, []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            queue = replies.get(self.path, [(404, b"", None)])
            status, body, cut = queue.pop(0) if len(queue) > 1 else queue[0]
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:cut])

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{running.server_port}", replies=replies, requests=requests)
        running.shutdown()
