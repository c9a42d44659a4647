"""The page's HTTP interface. It refuses other hosts and other sites' pages."""

import asyncio
import json
import mimetypes
import socket
import threading
from collections.abc import AsyncIterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, get_args

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sketch2photo.clip.space import space
from sketch2photo.errors import Sketch2PhotoError, SketchError
from sketch2photo.method_specs import FALLBACK, METHODS, MethodSpec
from sketch2photo.ui.events import Event, data_url
from sketch2photo.ui.labels import sentence
from sketch2photo.ui.order import FILES, Order, read_order
from sketch2photo.ui.worker import Action, Submission, Worker, download_advice

PAGE = Path(__file__).parent / "page"
PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
MAX_UPLOAD = (1 << 30) + (1 << 20)  # a file of 1 GB, and the settings
PARTING = 3  # seconds in which open requests may end


def serve(worker: Worker, listener: socket.socket) -> None:
    """Until Ctrl-C. The models keep this thread, so that it ends them at once."""
    server = uvicorn.Server(uvicorn.Config(make_app(worker), log_level="error"))
    http = threading.Thread(target=server.run, args=([listener],), daemon=True)
    http.start()
    try:
        worker.work()
    finally:
        worker.close()
        server.should_exit = True
        http.join(PARTING)


def make_app(worker: Worker) -> Starlette:
    # Windows' registry may call a script plain text, which browsers refuse to run.
    for suffix, kind in PAGE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    uploads = {"prepare": _prepare} | {action: partial(_make, worker, action) for action in get_args(Action)}
    return Starlette(
        routes=[
            Route("/api/choices", _choices),
            # A PUT from another site needs a CORS preflight, which this server never grants.
            *(Route(f"/api/{name}", endpoint, methods=["PUT"]) for name, endpoint in uploads.items()),
            Mount("/", _PageFiles(directory=PAGE, html=True)),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={
            Sketch2PhotoError: lambda request, error: JSONResponse({"error": sentence(error.args[0])}, 400),
            ClientDisconnect: lambda request, error: Response(status_code=400),
        },
    )


class _PageFiles(StaticFiles):
    """Left to guess how long to cache them, a browser would mix the scripts of two versions."""

    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(*arguments, **keywords)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _choices(request: Request) -> Response:
    return JSONResponse(
        {
            "methods": {name: _abilities(spec) for name, spec in ({"auto": FALLBACK} | METHODS).items()},
            "subjects": sorted(set(space().words), key=str.casefold),
            "examples": sorted(path.name for path in (PAGE / "examples").glob("*.svg")),
        }
    )


def _abilities(spec: MethodSpec) -> Event:
    """`live` is the method that Live then asks for, if there is one."""
    return {"presets": list(spec.steps), "live": spec.name if spec.previews else None, "advice": download_advice(spec)}


async def _prepare(request: Request) -> Response:
    (job, *_) = (await _order(request)).jobs
    return JSONResponse(
        {
            "url": await asyncio.to_thread(data_url, job.sketch, "PNG"),
            "width": job.sketch.width,
            "height": job.sketch.height,
            "notes": [sentence(note) for note in job.notes],
            "pins": [asdict(named) for named in job.objects],
        }
    )


async def _make(worker: Worker, action: Action, request: Request) -> Response:
    """A line of JSON for each event. Closing the connection stops the work."""
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def report(event: Event | None) -> None:
        if not submission.stopped.is_set():  # by then the server may have closed its loop
            loop.call_soon_threadsafe(events.put_nowait, event)

    submission = Submission(action, await _order(request), report)

    async def lines() -> AsyncIterator[str]:
        try:
            worker.submit(submission)
            while event := await events.get():
                yield json.dumps(event) + "\n"
        finally:
            submission.stopped.set()

    return StreamingResponse(lines(), media_type="application/x-ndjson")


async def _order(request: Request) -> Order:
    if int(request.headers.get("Content-Length", MAX_UPLOAD)) >= MAX_UPLOAD:
        raise SketchError(f"the files are over {MAX_UPLOAD >> 30} GB; save smaller copies")
    async with request.form(max_files=len(FILES)) as form:
        return await asyncio.to_thread(read_order, form)
