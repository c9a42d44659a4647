"""The page's HTTP interface. It refuses other hosts and other sites' pages."""

import asyncio
import json
import mimetypes
import socket
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sketch2photo.clip.space import space
from sketch2photo.errors import Sketch2PhotoError, SketchError, UsageError
from sketch2photo.job import Job
from sketch2photo.method_specs import METHODS
from sketch2photo.options import Options, check_variants, tidy
from sketch2photo.output.result import encode_image
from sketch2photo.sketch.jobs import read_job
from sketch2photo.ui.worker import FLAGS, Event, Submission, Worker, download_advice

PAGE = Path(__file__).parent / "page"
PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
MAX_UPLOAD = 1 << 30


def serve(worker: Worker, listener: socket.socket) -> None:
    """Until interrupted."""
    uvicorn.Server(uvicorn.Config(make_app(worker), log_level="error", timeout_graceful_shutdown=1)).run([listener])


def make_app(worker: Worker) -> Starlette:
    # Windows' registry may call a script plain text, which browsers refuse to run.
    for suffix, kind in PAGE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    return Starlette(
        routes=[
            Route("/api/choices", _choices),
            Route("/api/prepare", _prepare, methods=["PUT"]),
            # A PUT from another site needs a CORS preflight, which this server never grants.
            Route("/api/translate", partial(_translate, worker), methods=["PUT"]),
            Mount("/", StaticFiles(directory=PAGE, html=True)),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={
            Sketch2PhotoError: lambda request, error: JSONResponse({"error": str(error)}, 400),
            ClientDisconnect: lambda request, error: Response(status_code=400),
        },
    )


def _choices(request: Request) -> Response:
    return JSONResponse(
        {
            "methods": {"auto": None} | {name: download_advice(spec) for name, spec in METHODS.items()},
            "subjects": sorted(set(space().words), key=str.casefold),
            "examples": sorted(path.name for path in (PAGE / "examples").glob("*.svg")),
        }
    )


async def _prepare(request: Request) -> Response:
    job = await _uploaded_job(request, _settings(request)[0])
    png = await asyncio.to_thread(encode_image, job.sketch, "PNG")
    return Response(png, media_type="image/png", headers={"Sketch-Notes": json.dumps(job.notes)})


async def _translate(worker: Worker, request: Request) -> Response:
    """A line of JSON for each event. Closing the connection stops the work."""
    options, variants = _settings(request)
    job = await _uploaded_job(request, options)
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def report(event: Event | None) -> None:
        if not submission.stopped.is_set():  # by then the server may have closed its loop
            loop.call_soon_threadsafe(events.put_nowait, event)

    submission = Submission(_file_name(request), job.variants(variants), options, report)

    async def lines() -> AsyncIterator[str]:
        work = worker.submit(submission)
        work.add_done_callback(lambda _: report(None))
        try:
            while event := await events.get():
                yield json.dumps(event) + "\n"
            work.result()
        except Sketch2PhotoError as error:
            yield json.dumps({"error": str(error)}) + "\n"
        finally:
            submission.stopped.set()

    return StreamingResponse(lines(), media_type="application/x-ndjson")


def _settings(request: Request) -> tuple[Options, int]:
    try:
        given: dict[str, Any] = dict(json.loads(request.query_params.get("settings", "{}")))
    except (TypeError, ValueError):
        raise UsageError("the settings are not a JSON object") from None
    variants = given.pop("variants", None) or 1
    check_variants(variants)
    if unknown := given.keys() - FLAGS.keys():
        raise UsageError(f"the page has no setting {min(unknown)!r}")
    return Options(**given), variants


def _file_name(request: Request) -> str:
    return PureWindowsPath(tidy(request.query_params.get("name", "")) or "").name or "sketch.png"


async def _uploaded_job(request: Request, options: Options) -> Job:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > MAX_UPLOAD:
                    raise SketchError(f"{_file_name(request)} is over {MAX_UPLOAD >> 30} GB; save a smaller copy")
                file.write(chunk)
        try:
            job = await asyncio.to_thread(read_job, path, options)
        except SketchError as error:
            raise SketchError(str(error).replace(str(path), _file_name(request))) from None
    return replace(job, path=None, notes=tuple(note.replace(str(path), _file_name(request)) for note in job.notes))
