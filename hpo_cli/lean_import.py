"""Lets some libraries start without others that they merely could use.

scikit-learn alone takes over a second to import, which would be most of hpo's start-up.
"""

import sys

_UNUSED = {
    "lightgbm": ("sklearn", "pandas"),
    "xgboost": ("sklearn", "pandas"),
    "optuna.importance": ("sklearn", "pandas"),
    "skops.io": ("torch",),  # it walks through all of scikit-learn, part of which imports PyTorch
}


class _Hider:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        for library, unused in _UNUSED.items():
            if name in unused and getattr(getattr(sys.modules.get(library), "__spec__", None), "_initializing", False):
                raise ModuleNotFoundError(name, name=name)


def claim_process() -> None:
    """Says that no one else's code runs in this process, so that the parts left out will not be missed."""
    sys.meta_path.insert(0, _Hider)


def share_process() -> None:
    """Says that the user's code runs here after all. It must come before those libraries are first imported."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not _Hider]
