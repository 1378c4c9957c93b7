"""Which GPU each worker sees."""

import os
import subprocess
from collections.abc import Sequence

from hpo_cli.errors import InputError, counted

VISIBLE = "CUDA_VISIBLE_DEVICES"
_KEY = ("gpus",)


def _visible() -> list[str] | None:
    """The devices that this process may use. None if neither the environment nor the driver says."""
    if VISIBLE in os.environ:
        return [name for name in map(str.strip, os.environ[VISIBLE].split(",")) if name not in ("", "-1")]
    try:
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return [str(place) for place in range(sum(line.startswith("GPU ") for line in listed.splitlines()))]


def devices_for(gpus: Sequence[int] | str) -> tuple[str, ...]:
    """The value of CUDA_VISIBLE_DEVICES for each worker. `gpus` count within the devices that are visible now."""
    if not gpus:
        return ()
    visible = _visible()
    if isinstance(gpus, str):
        if not visible:
            raise InputError(f"no GPU was found. List them, as in [0, 1], or set {VISIBLE}.", _KEY)
        return tuple(visible)
    if visible is not None and max(gpus) >= len(visible):
        raise InputError(
            f"there is no GPU {max(gpus)}: this process sees {counted(len(visible), 'GPU')}, from 0.", _KEY
        )
    return tuple(str(gpu) if visible is None else visible[gpu] for gpu in gpus)
