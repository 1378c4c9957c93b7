"""What hpo decides for itself about a table. It is stored with the study, which goes on under it."""

from dataclasses import dataclass, field

from hpo_cli.data.findings import Alternative, Finding
from hpo_cli.transforms.base import Tolerance
from hpo_cli.transforms.scaling import Scaling


@dataclass(frozen=True)
class Choices:
    """The defaults choose nothing, as in a study of format 1 or 2. How columns are read is in the study's schema."""

    ids: tuple[str, ...] = ()
    keeps_copies_together: bool = False
    # As under `cv`, where the config leaves them open.
    group: str | None = None
    time: tuple[str, ...] = ()
    folds: int | None = None
    scalings: dict[Tolerance, Scaling] = field(default_factory=dict)
    huber_threshold: float | None = None
    keeps_totals: bool = False
    allows_square_root: bool = True
    findings: tuple[Finding, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
