"""What a resumed run needs beside its trials, so that it goes on as it would have.

These are pickles, as a script's objects may be anything. Only a run of the same code loads them."""

import pickle
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np
import optuna
from optuna.samplers import BaseSampler
from optuna.samplers._lazy_random_state import LazyRandomState

from hpo_cli.generators import generator_states, restore_generators
from hpo_cli.scripts.memory import Memory


def packed(value: object) -> bytes | None:
    """Plain pickle goes first, since it gives a script's own classes back, and not copies of them."""
    for module in (pickle, cloudpickle):
        with suppress(Exception):  # the user's objects may raise anything
            return bytes(module.dumps(value))
    return None


def unpacked(stored: bytes | None, otherwise: Any) -> Any:
    with suppress(Exception):
        return otherwise if stored is None else pickle.loads(stored)
    return otherwise


def as_array(value: object) -> np.ndarray:
    return np.frombuffer(pickle.dumps(value), np.uint8)


def from_array(array: np.ndarray) -> Any:
    return pickle.loads(array.tobytes())


def _state_of(sampler: BaseSampler) -> dict[str, Any]:
    """Optuna's own samplers keep all but their generators in the study. Another's attributes are all kept."""
    is_optunas = type(sampler).__module__.partition(".")[0] == "optuna"
    state: dict[str, Any] = {}
    for name, value in list(vars(sampler).items()):
        if isinstance(value, LazyRandomState):
            state[name] = value.rng.get_state()
        elif isinstance(value, BaseSampler):
            state[name] = _state_of(value)
        elif not is_optunas and not callable(value) and not type(value).__module__.startswith("optuna.search_space"):
            state[name] = packed(value)
    return state


def _restore(sampler: BaseSampler, state: dict[str, Any]) -> None:
    for name, stored in state.items():
        value = getattr(sampler, name, None)
        if isinstance(value, LazyRandomState):
            value.rng.set_state(stored)  # in place, since its parts share it
        elif isinstance(value, BaseSampler):
            _restore(value, stored)
        elif isinstance(stored, bytes):
            setattr(sampler, name, unpacked(stored, value))


def checkpoint_of(study: optuna.Study, memory: Memory) -> dict[str, Any]:
    return {
        "sampler": (type(study.sampler).__name__, _state_of(study.sampler)),
        "generators": generator_states(),
        "attributes": packed(memory.attributes()),
    }


def restore(checkpoint: dict[str, Any], study: optuna.Study, memory: Memory, with_generators: bool) -> None:
    kind, state = checkpoint["sampler"]
    if kind == type(study.sampler).__name__:
        _restore(study.sampler, state)
    memory.set_attributes(*unpacked(checkpoint["attributes"], ({}, {})))
    if with_generators:
        restore_generators(checkpoint["generators"])
