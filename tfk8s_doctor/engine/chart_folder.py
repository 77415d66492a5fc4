"""Where `--fetch-charts` keeps what it pulls."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.cache import cache_folder


def chart_folder(
    options: Options, environment: Mapping[str, str], cleanup: ExitStack
) -> Path | None:
    if not options.fetch_charts:
        return None
    from tfk8s_doctor.kube.charts.helm import find_helm

    if find_helm(environment) is None:
        raise InputError("--fetch-charts needs helm, which is not on the path")
    if options.no_cache:
        import tempfile

        return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tfk8s-doctor-")))
    return cache_folder().absolute() / "charts"
