"""Importing LightGBM, skops and Optuna's importances without libraries that they merely could use.

scikit-learn alone takes over a second, which would be most of hpo's start-up.
"""

import importlib
import sys

_UNUSED = ("sklearn", "pandas")
_own_process = False


def claim_process() -> None:
    """Says that no one else's code runs in this process, so that the parts left out will not be missed."""
    global _own_process
    _own_process = True


def share_process() -> None:
    """Says that the user's code runs here after all. It must come before LightGBM is first imported."""
    global _own_process
    _own_process = False


def import_leanly(module: str, unused: tuple[str, ...] = _UNUSED) -> None:
    hidden = [name for name in unused if _own_process and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]
