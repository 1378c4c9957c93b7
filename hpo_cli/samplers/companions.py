"""How trials are shared between the plain model and its companions."""

import math
from collections import Counter

from hpo_cli.study.job import Job
from hpo_cli.study.study import Study

_PLAIN_FIRST = 2  # trials, one for each kind of tree. Until there is a plain one, there is nothing to export
# Shares of the trials. The plain model always has one, for the export's sake.
_AHEAD, _PLAIN, _LEADING, _CLOSE, _BEHIND = 1.5, 1.0, 0.5, 0.15, 0.05
_CLOSE_GAP = 0.01  # of the best score's distance from a perfect one; a lead within it may well be luck
_RECENT = 200  # trials that count towards a share, so that a long study's draws cost no more than its first


def next_companion(job: Job, study: Study) -> str | None:
    """Each is tried once. After that, the turn goes to whichever is furthest behind its share."""
    companions = study.settings.choices.companions
    if not companions or job.setup is None or job.config.against_companions:
        return None
    turns = Counter(study.trial(number).companion for number in range(study.trial_count)[-_RECENT:])
    if turns[None] < (1 if job.setup.problem.has_text else _PLAIN_FIRST):
        return None
    if untried := [name for name in companions if not turns[name]]:
        return untried[0]
    if not study.ranked:
        return None
    leader, ideal = study.contenders[0], job.setup.problem.scorer.metric.ideal
    scale = abs(leader.score - (ideal if math.isfinite(ideal) else 0))

    def is_close(name: str | None) -> bool:
        return any(abs(best.score - leader.score) <= _CLOSE_GAP * scale for best in study.ranked_as(name)[:1])

    def share(name: str | None) -> float:
        if name is not None and name == leader.companion:
            return _LEADING if is_close(None) else _AHEAD
        return _PLAIN if name is None else _CLOSE if is_close(name) else _BEHIND

    return min((None, *companions), key=lambda name: (turns[name] + 0.5) / share(name))
