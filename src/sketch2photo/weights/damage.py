"""Finding out whether installed weights are damaged."""

from collections.abc import Iterator
from contextlib import contextmanager

from sketch2photo.errors import NotFiniteError, Sketch2PhotoError
from sketch2photo.runtime.memory import is_out_of_memory
from sketch2photo.weights import hub, store
from sketch2photo.weights.catalogue import CATALOGUE, Converted, OnHub


def verify(entry: Converted | OnHub) -> None:
    """Raises `WeightsError` if the installed entry is damaged."""
    if isinstance(entry, Converted):
        store.verify(entry)
    else:
        hub.verify(entry)


@contextmanager
def suspecting_damage(symptom: type[Exception]) -> Iterator[None]:
    """If the block fails in a way that nothing explains, name the damaged file, if there is one.

    Hashing every file on every run would take seconds.
    """
    try:
        yield
    except symptom as error:
        explained = isinstance(error, Sketch2PhotoError) and not isinstance(error, NotFiniteError)
        if not (explained or is_out_of_memory(error)):
            for entry in CATALOGUE.values():
                if entry.installed():
                    verify(entry)
        raise
