"""Importing LightGBM without the libraries that it merely could use. They would be most of hpo's start-up."""

import sys

_OPTIONAL_FOR_LIGHTGBM = ("sklearn", "pandas")
_own_process = False


def claim_process() -> None:
    """Says that no one else's code runs in this process, so that LightGBM's wrappers will not be missed."""
    global _own_process
    _own_process = True


def import_lightgbm() -> None:
    hidden = [name for name in _OPTIONAL_FOR_LIGHTGBM if _own_process and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import lightgbm  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
