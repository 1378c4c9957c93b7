"""The companions: kinds of model that the search tries beside the plain one, for the ensemble."""

from hpo_cli.config.config import Config
from hpo_cli.problem import Problem
from hpo_cli.tracks.base import Track
from hpo_cli.tracks.helped import FromAKernel, FromSplines, WithMadeFeatures

# By the name that a study stores, in the order in which they are first tried.
TRACKS: dict[str, Track] = {
    "features": WithMadeFeatures(),
    "kernel": FromAKernel(),
    "splines": FromSplines(),
}

# Each fold holds a copy of the table, with about so many made features.
_MOST_CELLS = 5_000_000
_MADE = 30
_FEWEST_ROWS = 100  # on fewer, a wider choice mostly finds luck
_MOST_CLASSES = 50  # with more, a trial is too slow to spend on anything but the plain model


def companions_for(config: Config, problem: Problem) -> tuple[str, ...]:
    """The tracks that the config wants and that can honour the problem, in the order in which they are first tried."""
    is_of_size = _FEWEST_ROWS <= problem.rows <= _MOST_CELLS / (problem.features + _MADE)
    if config.against_companions or problem.task == "ranking" or problem.monotone:
        return ()
    if not is_of_size or problem.classes > _MOST_CLASSES:
        return ()
    is_built_in = str(config.space.get("lightgbm")).lower() in ("auto", "{'base': 'auto'}")
    by_default = is_built_in and config.sampler.name == "auto"
    wanted = {"companions": by_default if config.companions is None else config.companions}
    wanted["features"] = wanted["companions"] if config.features is None else config.features
    names = reversed(TRACKS) if problem.has_text else TRACKS  # a text's score needs little more than a slope
    return tuple(name for name in names if wanted[TRACKS[name].key] and TRACKS[name].suits(problem))
