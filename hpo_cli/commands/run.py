"""`hpo run` and `hpo worker`, as Python functions."""

import time
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING

from hpo_cli.config.load import ConfigLike, LoadedConfig, load_config
from hpo_cli.config.sections import Frame
from hpo_cli.errors import InputError
from hpo_cli.listener import Listener
from hpo_cli.notebook import usual_listener
from hpo_cli.workers.resources import start_pool, worker_count

if TYPE_CHECKING:
    from hpo_cli.results.summary import Summary


def _load(config: ConfigLike, overrides: Mapping[str, object] | None, **given: object) -> LoadedConfig:
    return load_config(
        config, {**(overrides or {}), **{key: value for key, value in given.items() if value is not None}}
    )


def frame_keys(frame: object) -> dict[str, object]:
    return {} if frame is None else {"data.frame": Frame(frame), "data.path": None, "data.builtin": None}


def run(
    config: ConfigLike,
    *,
    data: object = None,
    trials: int | None = None,
    timeout: float | str | None = None,
    workers: int | str | None = None,
    overrides: Mapping[str, object] | None = None,
    resume: bool = False,
    restart: bool = False,
    cluster: str | None = None,
    listener: Listener | None = None,
    started: float | None = None,
) -> "Summary":
    """Tunes, fits the final model and writes the report. A study that exists is continued.

    `config` is a YAML file's path, or the same keys as a mapping. `data` is a pandas or polars DataFrame, in place of
    `data.path`. `overrides` sets keys as `--set` does. With `resume`, the study must exist. With `restart`, it is set
    aside under another name, and a new one starts from its best trials. `cluster` is a Dask scheduler's address. The
    timeout counts from the Unix time `started`, by default now. Raises `InputError` for a bad config or table, and
    `HpoError` if the work fails.

    >>> summary = hpo_cli.run({"data": {"target": "churn"}}, data=frame, timeout="1m")
    >>> model = hpo_cli.load_model(summary.model_folder)
    """
    started = started or time.time()
    notices = list[str]()
    loaded = _load(config, {**(overrides or {}), **frame_keys(data)}, n_trials=trials, timeout=timeout, workers=workers)
    with loaded.document.locating_errors():
        if resume and restart:
            raise InputError("resume goes on with a study, and --restart starts anew. Use hpo run --restart.")
        if resume and (path := loaded.address.path) is not None and not path.exists():
            raise InputError(f"There is no study {loaded.config.name!r} in {path}. Start it with hpo run.")
        # The workers start first, so that their imports overlap with this process's own, and with reading the table.
        with (
            closing(start_pool(loaded.config, worker_count(loaded.config, notices))) as pool,
            closing(listener or usual_listener()) as told,
        ):
            from hpo_cli.commands.tuning import tune

            return tune(loaded, pool, told, notices, started, resume, restart, cluster)


def work(
    config: ConfigLike, overrides: Mapping[str, object], listener: Listener, started: float, **limits: object
) -> "Summary":
    """Runs trials of a study beside any other commands, and fits no final model. `limits` are top-level keys."""
    loaded = _load(config, overrides, **limits)
    notices = list[str]()
    with (
        loaded.document.locating_errors(),
        closing(start_pool(loaded.config, worker_count(loaded.config, notices))) as pool,
    ):
        from hpo_cli.commands.tuning import join

        return join(loaded, pool, listener, notices, started)
