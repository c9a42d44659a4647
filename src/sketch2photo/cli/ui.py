"""`ui`."""

import socket
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from sketch2photo.cli.terminal import Device, PrecisionOption, allow_large_images, note, translator_on
from sketch2photo.errors import Sketch2PhotoError
from sketch2photo.options import check_backend


def ui(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 7860,
    device: Device = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Draw in the browser and watch the photo appear."""
    check_backend(device, precision)
    if not all(map(find_spec, ("starlette", "uvicorn", "python_multipart"))):
        raise Sketch2PhotoError("the page needs the ui extra: run `pip install '.[ui]'` in the project's folder")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Sketch2PhotoError(f"cannot use port {port}, which may be taken; choose another with --port") from error
    with listener:
        note("Loading the models.")

        from sketch2photo.ui.server import serve
        from sketch2photo.ui.worker import Worker

        allow_large_images()
        worker = Worker(translator_on(device, precision))
        worker.warm_up()
        note("Open this address in a browser. Ctrl-C ends the server.")
        print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        serve(worker, listener)
