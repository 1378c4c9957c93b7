"""Tune models on a table: `run` a config, then `load_model` to predict. Or use `HpoClassifier` and `HpoRegressor`.

>>> summary = hpo_cli.run({"data": {"target": "churn"}}, data=frame)
>>> hpo_cli.load_model(summary.model_folder).predict(new_rows)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hpo_cli.errors import HpoError, InputError
from hpo_cli.version import __version__ as __version__

if TYPE_CHECKING:
    from hpo_cli.commands.run import run
    from hpo_cli.estimators import HpoClassifier, HpoRegressor
    from hpo_cli.model.folder import load_model
    from hpo_cli.model.predictor import Model
    from hpo_cli.results.assessment import evaluate
    from hpo_cli.results.summary import Summary
    from hpo_cli.scripts.optimize import optimize
    from hpo_cli.search.samplers.auto_sampler import AutoSampler
    from hpo_cli.trial_files import trial_folder

__all__ = [
    "AutoSampler",
    "HpoClassifier",
    "HpoError",
    "HpoRegressor",
    "InputError",
    "Model",
    "Summary",
    "evaluate",
    "load_model",
    "optimize",
    "run",
    "trial_folder",
]

# Imported on first use, so that `hpo --help` loads no numerical library.
_HOMES = {
    "AutoSampler": "search.samplers.auto_sampler",
    "HpoClassifier": "estimators",
    "HpoRegressor": "estimators",
    "Model": "model.predictor",
    "Summary": "results.summary",
    "evaluate": "results.assessment",
    "load_model": "model.folder",
    "optimize": "scripts.optimize",
    "run": "commands.run",
    "trial_folder": "trial_files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
