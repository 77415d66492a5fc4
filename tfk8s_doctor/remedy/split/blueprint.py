"""The split, as decided and before it is written."""

from __future__ import annotations

from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.remedy.split.bridges import Bridges
from tfk8s_doctor.remedy.split.contents import LayerContents
from tfk8s_doctor.remedy.split.layering import Layering
from tfk8s_doctor.remedy.split.races import Races
from tfk8s_doctor.remedy.split.routes import Routes
from tfk8s_doctor.remedy.split.uses import BlockRefs


@fast_dataclass
class Blueprint:
    """The layers' design, before any text is written."""

    layering: Layering
    routes: Routes
    uses: BlockRefs
    contents: list[LayerContents]
    bridges: Bridges
    names: list[str]
    races: Races
