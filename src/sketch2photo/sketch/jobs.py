"""From a sketch to the job of translating it."""

import hashlib
from pathlib import Path

from sketch2photo.job import Job
from sketch2photo.options import Options
from sketch2photo.runtime.files import file_sha256
from sketch2photo.sketch import read
from sketch2photo.sketch.sources import Contents, Source, plain


def read_job(source: Source, options: Options) -> Job:
    """The job that `options` make of a sketch. Raises `SketchError` if it cannot be read."""
    source = plain(source)
    reading = read(source, raw=options.raw, crop=options.crop)
    if isinstance(source, Path):
        sha256, path = file_sha256(source), source.absolute()
    elif isinstance(source, Contents):  # an open file's name is its path, which a result must not replace
        sha256, path = hashlib.sha256(source.data).hexdigest(), Path(source.name).absolute()
    else:
        sha256, path = hashlib.sha256(reading.image.tobytes()).hexdigest(), None
    return Job(reading.image, options.class_name, options.seed, sha256, path, reading.notes)
