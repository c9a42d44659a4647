"""From a sketch to the job of translating it."""

import hashlib
from pathlib import Path

from sketch2photo.job import Job
from sketch2photo.options import Options
from sketch2photo.runtime.files import file_sha256
from sketch2photo.sketch import Source, prepare


def read_job(source: Source, options: Options) -> Job:
    """The job that `options` make of a sketch. Raises `SketchError` if it cannot be read."""
    sketch = prepare(source, raw=options.raw)
    if isinstance(source, str | Path):
        return Job(sketch, options.class_name, options.seed, file_sha256(Path(source)), Path(source).absolute())
    return Job(sketch, options.class_name, options.seed, hashlib.sha256(sketch.tobytes()).hexdigest())
