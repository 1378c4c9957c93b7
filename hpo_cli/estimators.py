"""scikit-learn estimators. Each `fit` is one study, as `hpo run` would do it on the same table."""

import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

import joblib
import lightgbm  # noqa: F401  # its OpenMP must be loaded before it can be limited
import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from hpo_cli.arrays import Inputs
from hpo_cli.commands.run import frame_keys
from hpo_cli.commands.tuning import tune
from hpo_cli.config.document import read_document
from hpo_cli.config.load import LoadedConfig, load_config
from hpo_cli.data.target import label_key
from hpo_cli.errors import InputError
from hpo_cli.io.cells import tidy
from hpo_cli.listener import Listener
from hpo_cli.metrics import predicted_codes
from hpo_cli.model.folder import load_model
from hpo_cli.model.predictor import all_classes
from hpo_cli.objectives.table.final_fits import trainers_of
from hpo_cli.results.summary import Summary
from hpo_cli.study.identity import NEW_STUDY
from hpo_cli.study.study import open_study, study_names
from hpo_cli.workers.in_process import InProcess
from hpo_cli.workers.resources import cpu_share, start_pool, worker_count

_USUAL_FOLDS = 5
_ANOTHER_FOLDER = "A folder holds one study. Name another, or leave folder out, as cross-validation needs."
_PARAMETERS = """
    Parameters
    ----------
    n_trials, timeout : the budget. The search ends at whichever comes first, and None lifts either.
    config : other keys of a config, as a mapping or a YAML file's path, such as {"metric": "auc"}.
    folder : where to keep the study, its model and its report. By default, no file is left.
    n_jobs : the CPUs to take, each for one trial at a time. Without a timeout, any number gives the same model.
        None runs one trial at a time, on as many threads as joblib and OMP_NUM_THREADS allow.
    random_state : the config's seed.

    Attributes
    ----------
    best_params_ : the best trial's parameters, for its plain library.
    verdict_ : the score to expect on new rows. `summary_` has the trials and the findings too.
    model_ : the `Model` that predicts, which is usually an ensemble.
"""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    """Raises an InputError as a ValueError, which scikit-learn's tools take for bad input."""
    try:
        yield
    except InputError as error:
        raise ValueError(str(error).replace(NEW_STUDY, _ANOTHER_FOLDER)) from error


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        n_trials: int | None = 20,
        timeout: float | str | None = None,
        config: Mapping[str, Any] | str | os.PathLike[str] | None = None,
        *,
        folder: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_trials = n_trials
        self.timeout = timeout
        self.config = config
        self.folder = folder
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not hasattr(X, "__arrow_c_stream__"):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, pd.DataFrame):
            frame = X
        elif isinstance(X, np.ndarray):
            frame = pd.DataFrame(X)
        else:
            frame = pa.table(X).to_pandas()
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return frame.set_axis(list(names), axis="columns")

    def _target(self, y: Any, dtype: type | None) -> np.ndarray:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        checked = check_array(y, dtype=dtype, ensure_2d=False, ensure_min_samples=2, input_name="y", estimator=self)
        return np.asarray(column_or_1d(checked, warn=True))

    def _section(self, name: str) -> Mapping[str, Any]:
        with _as_value_errors():
            keys = (
                read_document(Path(self.config).expanduser()).data
                if isinstance(self.config, str | os.PathLike)
                else self.config
            )
        section = (keys or {}).get(name)
        return section if isinstance(section, Mapping) else {}

    def _fit(
        self, frame: pd.DataFrame, y: np.ndarray, sample_weight: Any, groups: Any, keys: dict[str, object], fewest: int
    ) -> Self:
        """Runs a study on the rows, and keeps its model.

        `fewest` is the smallest number of rows of one kind that the folds must share, and limits the number of
        folds."""
        roles = {"data.target": y}
        if sample_weight is not None:
            roles["data.weight"] = column_or_1d(check_array(sample_weight, ensure_2d=False, input_name="sample_weight"))
            if not roles["data.weight"].any():
                raise ValueError("Every sample weight is zero, so there is nothing to learn from.")
        if groups is not None:
            roles["cv.group"] = np.unique(column_or_1d(groups), return_inverse=True)[1]
            fewest = min(fewest, int(roles["cv.group"].max()) + 1)
        check_consistent_length(frame, *roles.values())
        for key, values in roles.items():
            keys[key] = name = _free_name(str(keys.get(key) or key.partition(".")[2]), frame)
            frame = frame.assign(**{name: values})
        if keys["task"] != "regression":  # so that a class such as NA is not taken for a gap
            listed = self._section("data").get("categorical") or []
            keys["data.categorical"] = [
                *(listed if isinstance(listed, list | tuple) else [listed]),
                keys["data.target"],
            ]
        if fewest < _USUAL_FOLDS and not {"folds", "fold"} & self._section("cv").keys():
            keys["cv.folds"] = max(2, fewest)
        with _as_value_errors(), tempfile.TemporaryDirectory(prefix="hpo-") as scratch:
            self.summary_ = self._study(keys | frame_keys(frame), Path(self.folder or Path(scratch, "study")))
            self.model_ = load_model(self.summary_.model_folder)
        self.best_params_ = self.summary_.params
        self.verdict_ = self.summary_.verdict
        return self

    def _workers(self) -> int:
        """Gives `n_jobs` as a count. A negative one counts back from the CPUs that the caller leaves."""
        if self.n_jobs is not None and self.n_jobs < 0:
            return max(1, cpu_share() + 1 + int(self.n_jobs))
        return int(joblib.effective_n_jobs(self.n_jobs))

    def _cpus(self) -> int:
        """Gives the most CPUs that the estimator's threads may take together."""
        return cpu_share() if self.n_jobs is None else min(cpu_share(), self._workers())

    def _study(self, keys: dict[str, object], folder: Path) -> Summary:
        folder = folder.expanduser().absolute()
        keys |= {"n_trials": self.n_trials, "studies_dir": str(folder.parent), "name": folder.name}
        keys |= {} if self.folder else {"storage": None}
        keys |= {} if self.timeout is None else {"timeout": self.timeout}
        keys |= {} if self.n_jobs is None else {"workers": self._workers()}
        if (seed := self.random_state) is not None:
            keys["seed"] = int(seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**30))
        keys = {key: value.item() if isinstance(value, np.generic) else value for key, value in keys.items()}
        loaded = load_config(self.config or {}, keys)
        is_left_open = keys["task"] == "binary" and "data.positive" not in keys
        if is_left_open and (positive := _stored_positive(loaded)) in self._words:
            loaded = load_config(self.config or {}, keys | {"data.positive": positive})
        config = loaded.config
        started = time.time()
        notices: list[str] = []
        try:
            # Sums follow BLAS's threads, so it has one, whatever n_jobs is.
            with loaded.document.locating_errors(), _at_most(self._cpus()), _at_most(1, "blas"):
                workers = worker_count(config, notices) if config.workers else 1
                threads = max(1, self._cpus() // workers)
                needs_processes = config.timeout is not None or workers > 1
                with closing(start_pool(config, workers) if needs_processes else InProcess()) as pool:
                    return tune(loaded, pool, Listener(), notices, started, False, False, None, threads)
        finally:
            trainers_of.cache_clear()

    def _inputs(self, X: Any) -> Inputs:
        check_is_fitted(self, "model_")
        with _as_value_errors():
            return self.model_.inputs_of(self._frame(X, reset=False))

    def _predicted(self, inputs: Inputs) -> np.ndarray:
        with _at_most(self._cpus()):
            return np.asarray(self.model_.predict_inputs(inputs))


@cache
def _thread_pools() -> ThreadpoolController:
    """Gives the libraries' thread pools. Finding them takes longer than predicting a few rows."""
    return ThreadpoolController()


@contextmanager
def _at_most(threads: int, api: str | None = None) -> Iterator[None]:
    """Lowers the threads of BLAS and OpenMP, or of one `api`. A lower limit that the caller has set stays."""
    pools = _thread_pools() if api is None else _thread_pools().select(user_api=api)
    too_many = [pool["num_threads"] for pool in pools.info() if pool["num_threads"] > threads]
    with pools.select(num_threads=too_many).limit(limits=threads):
        yield


def _stored_positive(loaded: LoadedConfig) -> str | None:
    """Gives the positive class that the config's study was told to take, if it exists. The study keeps that class."""
    if loaded.config.name not in study_names(loaded.address):
        return None
    with open_study(loaded.address, loaded.config.name) as study:
        positive: str | None = (study.settings.declared or {}).get("data", {}).get("positive")
    return positive


def _name_of(y: object) -> str | None:
    return tidy(name) if isinstance(name := getattr(y, "name", None), str) else None


def _free_name(name: str, frame: pd.DataFrame) -> str:
    def loosely(column: object) -> str:
        return "".join(str(column).casefold().split())

    while loosely(name) in map(loosely, frame.columns):
        name += "_"
    return name


class HpoClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    __doc__ = f"""Tunes a classifier. Of two classes, the positive one is that which the config names.
    Otherwise it is the one that says yes, such as 1 or True, or else the rarer. `classes_` is sorted either way.
    {_PARAMETERS}
    Examples
    --------
    >>> tuned = HpoClassifier(n_trials=20).fit(X, y)
    >>> tuned.predict_proba(new_rows), tuned.verdict_.sentence
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tunes and fits a classifier. Rows that share a value of `groups` stay in one fold."""
        frame = self._frame(X, reset=True)
        name = _name_of(y)
        y = self._target(y, None)
        check_classification_targets(y)
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        if len(sizes) < 2 or sizes.min() < 2:
            too_few = (
                "one class" if len(sizes) < 2 else f"one row of the class {self.classes_.tolist()[sizes.argmin()]!r}"
            )
            raise ValueError(f"y has only {too_few}. Cross-validation needs two classes or more, with two rows each.")
        keys: dict[str, object] = {"task": "binary" if len(sizes) == 2 else "multiclass", "data.target": name}
        positive = self._section("data").get("positive")
        labels = self.classes_.tolist()
        if positive is not None and positive not in labels:
            raise ValueError(f"data.positive is {positive!r}, and y has {labels}.")
        if positive is not None:
            keys["data.positive"] = self._words[labels.index(positive)]
        return self._fit(frame, np.array(self._words, object)[codes], sample_weight, groups, keys, int(sizes.min()))

    @property
    def _words(self) -> list[str]:
        """What the study calls the classes: their own names, unless its reader would merge or drop some."""
        words = [tidy(str(label)) for label in self.classes_]
        is_kept = all(words) and len(set(map(label_key, words))) == len(words)
        return words if is_kept else [f"class {at}" for at in range(len(words))]

    def _places(self) -> np.ndarray:
        """Gives the place in `classes_` of each of the model's classes."""
        places = {label_key(word): at for at, word in enumerate(self._words)}
        return np.array([places[label_key(label)] for label in self.model_.schema.target.classes])

    def predict(self, X: Any) -> np.ndarray:
        """A label for each row, by the model's threshold."""
        inputs = self._inputs(X)
        codes = predicted_codes(self._predicted(inputs), self.model_.thresholds_for(inputs))
        return np.asarray(self.classes_[self._places()[codes]])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each of `classes_`."""
        return all_classes(self._predicted(self._inputs(X)))[:, np.argsort(self._places())]


class HpoRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    __doc__ = f"""Tunes a regressor.
    {_PARAMETERS}
    Examples
    --------
    >>> tuned = HpoRegressor(n_trials=None, timeout="1m", n_jobs=-1).fit(X, y)
    >>> tuned.predict(new_rows), tuned.best_params_
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tunes and fits a regressor. Rows that share a value of `groups` stay in one fold."""
        frame = self._frame(X, reset=True)
        name = _name_of(y)
        y = self._target(y, np.float64)
        return self._fit(frame, y, sample_weight, groups, {"task": "regression", "data.target": name}, len(y) // 2)

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row."""
        return self._predicted(self._inputs(X))
