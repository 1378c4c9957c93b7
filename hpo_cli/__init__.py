"""Tune models on a table: `run` a config, then `load_model` to predict."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hpo_cli.errors import HpoError, InputError

if TYPE_CHECKING:
    from hpo_cli.commands.run import run
    from hpo_cli.model.folder import load_model
    from hpo_cli.model.predictor import Model
    from hpo_cli.results.summary import Summary

__version__ = "0.2.0"
__all__ = ["HpoError", "InputError", "Model", "Summary", "load_model", "run"]

# Imported on first use, so that `hpo --help` loads no numerical library.
_HOMES = {"load_model": "model.folder", "Model": "model.predictor", "Summary": "results.summary", "run": "commands.run"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
