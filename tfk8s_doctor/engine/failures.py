"""Whatever stops a check becomes one located message, and never a traceback."""

from __future__ import annotations

import os
from pathlib import Path

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.system.boundary import relative

_DEBUG = bool(os.environ.get("TFK8S_DOCTOR_DEBUG"))
EXPECTED: tuple[type[Exception], ...] = (InputError,) if _DEBUG else (Exception,)


@fast_dataclass
class Failure:
    """Why a root could not be checked."""

    message: str
    where: Label | None = None


def failure_of(error: Exception) -> Failure:
    if isinstance(error, InputError):
        where = None
        if error.span and error.span.path:
            # A line that does not parse cannot be searched for secrets, so it is not quoted.
            where = Label(error.span._replace(path=relative(error.span.path)), "")
        return Failure(error.message, where)
    if isinstance(error, RecursionError):
        return Failure("its expressions or references are nested too deeply")
    if isinstance(error, MemoryError):
        return Failure("it needs more memory than there is")
    if isinstance(error, OSError) and error.strerror:
        return Failure(f"{error.filename or 'a file'}: {error.strerror}")
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = f" in {Path(frame.tb_frame.f_code.co_filename).name}:{frame.tb_lineno}" if frame else ""
    # The error's own text could hold a value from the configuration.
    return Failure(
        f"a fault in tfk8s-doctor ({type(error).__name__}{place}). Please report it;"
        " TFK8S_DOCTOR_DEBUG=1 shows the traceback"
    )
