"""`--baseline` and `--write-baseline`."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tfk8s_doctor.engine.baselines import BaselineChoice


def baseline_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Hands the command one `baseline` argument, for `entry.check`."""
    file = click.Path(dir_okay=False, readable=False, path_type=Path)

    @click.option("--baseline", type=file, help="Report only the findings that this file lacks.")
    @click.option("--write-baseline", type=file, help="Accept today's findings, in this file.")
    @click.option("--no-baseline", is_flag=True, help="Do not use the baseline of the settings.")
    @wraps(command)
    def gathered(
        baseline: Path | None, write_baseline: Path | None, no_baseline: bool, **given: Any
    ) -> Any:
        if sum(map(bool, (baseline, write_baseline, no_baseline))) > 1:
            raise click.UsageError("Give one of --baseline, --write-baseline and --no-baseline.")
        return command(baseline=BaselineChoice(baseline, write_baseline, no_baseline), **given)

    return gathered
