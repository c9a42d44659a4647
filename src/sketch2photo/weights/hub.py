"""Files from the Hugging Face hub."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from sketch2photo.errors import WeightsError, first_line
from sketch2photo.models.parts import State
from sketch2photo.runtime.files import file_sha256
from sketch2photo.weights.catalogue import OnHub, damaged


def fetch(entry: OnHub, *, again: bool = False) -> list[Path]:
    """The entry's files, downloaded if need be. Once they are cached, the network is never touched."""
    return [(not again and entry.cached(file)) or _download(entry, file, again) for file in entry.files]


def _download(entry: OnHub, file: str, again: bool) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(entry.repository, file, revision=entry.revision, force_download=again))
    except Exception as error:  # the hub passes on its HTTP client's errors, which share no base with its own
        cause = first_line(error.__cause__ or error)
        raise WeightsError(
            f"cannot download {file} of {entry.repository} ({cause}); check the connection and free disk space, then "
            f"run `sketch2photo weights download {entry.name}`, or point HF_HOME at a cache from another machine"
        ) from error


def read_tensors(entry: OnHub) -> State:
    """The entry's weights, mapped from the file."""
    path = fetch(entry)[0]
    try:
        return load_file(path)
    except SafetensorError as error:
        raise damaged(entry.name, path, error) from error


def verify(entry: OnHub) -> None:
    """Check each file against its hash or, where we know none, that the weights are whole."""
    read_tensors(entry)
    for path, sha256 in zip(fetch(entry), (entry.sha256, *entry.other_sha256), strict=True):
        if sha256 and file_sha256(path) != sha256:
            raise damaged(entry.name, path, "its hash is not the published one")
