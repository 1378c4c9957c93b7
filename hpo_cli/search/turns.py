"""Which track has the next trial: the plain one, or a companion."""

import math
from collections import Counter

from hpo_cli.search.guide import Guide
from hpo_cli.search.history import History

# Shares of the trials. The plain track always has one, for the export's sake.
_PLAIN = 1.0
_CLEARLY_LEADING = 1.5
_LEADING = 0.5
_CLOSE = 0.15
_BEHIND = 0.05
_CLOSE_GAP = 0.01  # of the best score's distance from a perfect one; a lead within it may well be luck
_RECENT = 200  # trials that count towards a share, so that a long study's draws cost no more than its first


def next_track(history: History, guide: Guide) -> str | None:
    """Each companion is tried once. After that, the turn goes to the track that is furthest behind its share."""
    if not guide.companions:
        return None
    turns = Counter(history.trial(number).track for number in range(history.trial_count)[-_RECENT:])
    if turns[None] < guide.plain_first:
        return None
    if untried := [track for track in guide.companions if not turns[track]]:
        return untried[0]
    if not history.ranked:
        return None
    return min((None, *guide.companions), key=lambda track: (turns[track] + 0.5) / _share(track, history, guide))


def _share(track: str | None, history: History, guide: Guide) -> float:
    if track is None:
        return _PLAIN
    leader = history.contenders[0]
    ideal = guide.scoring.ideal if math.isfinite(guide.scoring.ideal) else 0
    most_gap = _CLOSE_GAP * abs(leader.score - ideal)

    def is_close(other: str | None) -> bool:
        return any(abs(best.score - leader.score) <= most_gap for best in history.ranked_as(other)[:1])

    if track == leader.track:
        return _LEADING if is_close(None) else _CLEARLY_LEADING
    return _CLOSE if is_close(track) else _BEHIND
