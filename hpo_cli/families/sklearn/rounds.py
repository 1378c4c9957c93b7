"""Which scikit-learn estimators have rounds, known without importing the library."""

from hpo_cli.candidate import Candidate
from hpo_cli.families.constraints import each_of
from hpo_cli.space.parameters import Values

_ROUNDS = {
    **each_of("RandomForest ExtraTrees Bagging GradientBoosting", "n_estimators"),
    **each_of("HistGradientBoosting MLP", "max_iter"),
}


def rounds_name(name: str, params: Values) -> str | None:
    """The parameter that counts rounds, if a fit in steps gives the very model that one fit would."""
    kind = name.rpartition(".")[2].removesuffix("Classifier").removesuffix("Regressor")
    # L-BFGS has no epochs, and a warm start makes this boosting forget how long it has gone without a gain.
    if params.get("solver") == "lbfgs" or (kind == "GradientBoosting" and params.get("n_iter_no_change")):
        return None
    return _ROUNDS.get(kind)


def with_rounds(candidate: Candidate) -> Values:
    name = rounds_name(candidate.family, candidate.params)
    return candidate.params | ({name: candidate.rounds} if name else {})
