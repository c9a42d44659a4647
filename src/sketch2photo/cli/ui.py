"""`ui`."""


def ui() -> None:
    """Draw in the browser and watch the photo appear."""
