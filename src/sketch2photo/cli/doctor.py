"""`doctor`."""

import typer

from sketch2photo.cli.terminal import Device, PrecisionOption
from sketch2photo.options import check_backend


def doctor(device: Device = "auto", precision: PrecisionOption = "auto") -> None:
    """Check that this machine runs each method, and that the installed weights work. Downloads nothing."""
    check_backend(device, precision)

    from sketch2photo.doctor.checkup import checkup

    failed = False
    for finding in checkup(device, precision):
        print(f"{finding.subject:12} {finding.status:8} {finding.detail}", flush=True)
        failed |= finding.status == "FAILED"
    raise typer.Exit(int(failed))
