"""A second reading of each file that we write, by a parser that is not ours."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.reader import Reader, source_text

_NATIVE = (".tf", ".tofu", ".tfvars", ".hcl")


def syntax_fault(
    path: Path, content: bytes, originals: Iterable[Path], reader: Reader
) -> str | None:
    """Why this must not be written, if so. `originals` are the files that its text comes from.

    python-hcl2 rejects some valid text, so its verdict counts only if it reads all of those.
    """
    if path.suffix not in _NATIVE:
        return None
    try:
        parse_file(text := source_text(content, str(path)), str(path))
    except InputError as error:
        fault = f"does not parse, at line {error.span.line if error.span else 1}"
    else:
        sources = (reader.read_text(one) for one in originals if one.suffix in _NATIVE)
        if _hcl2_reads(text) or not all(map(_hcl2_reads, sources)):
            return None
        fault = "cannot be read by python-hcl2"
    return (
        f"What we would write as {path.name} {fault}. This is a fault in tfk8s-doctor;"
        " please report it."
    )


@lru_cache(maxsize=256)
def _hcl2_reads(text: str) -> bool:
    import hcl2  # slow to import, and slower to set up

    try:
        # It wants a closing brace after an escaped opening one, which a quoted name may lack.
        hcl2.parses_to_tree(text.replace("$${", "{").replace("%%{", "{"))
    except Exception:  # lark's errors have no base that hcl2 offers
        return False
    return True
