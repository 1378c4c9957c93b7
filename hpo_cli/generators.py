"""The global random generators, from which the user's code draws unless it makes its own."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy as np


def trial_seed(seed: int, number: int) -> int:
    return int(np.random.SeedSequence([seed, number]).generate_state(2)[1])  # the first is the sampler's


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


class _TorchSeeder:
    """Seeds PyTorch as soon as it is imported."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec is not None and spec.loader is not None:
            run: Callable[[ModuleType], None] = spec.loader.exec_module

            def run_and_seed(torch: ModuleType) -> None:
                run(torch)
                torch.manual_seed(self._seed)

            spec.loader.exec_module = run_and_seed  # type: ignore[method-assign, assignment]
        return spec


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Code that runs in the block draws the same numbers each time, such as for a split of its data."""
    seed_generators(seed)
    sys.meta_path.insert(0, seeder := _TorchSeeder(seed))
    try:
        yield
    finally:
        sys.meta_path.remove(seeder)


def generator_states() -> dict[str, Any]:
    torch = sys.modules.get("torch")
    return {
        "random": random.getstate(),
        "numpy": np.random.get_state(),
        "torch": torch and torch.get_rng_state().numpy(),
    }


def restore_generators(states: dict[str, Any]) -> None:
    random.setstate(states["random"])
    np.random.set_state(states["numpy"])
    if states["torch"] is not None and (torch := sys.modules.get("torch")):
        torch.set_rng_state(torch.from_numpy(states["torch"]))


@contextmanager
def seeded_apart(seed: int) -> Iterator[None]:
    """As `seeded`, but the program that called hpo then goes on with its own numbers."""
    states = generator_states()
    try:
        with seeded(seed):
            yield
    finally:
        restore_generators(states)
