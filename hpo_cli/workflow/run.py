"""`hpo run`, and the Python function of the same name."""

import time
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING

from hpo_cli.config.load import ConfigLike, load_config
from hpo_cli.errors import InputError
from hpo_cli.search.pool import Pool
from hpo_cli.search.resources import worker_count
from hpo_cli.workflow.listener import Listener

if TYPE_CHECKING:
    from hpo_cli.results.summary import Summary


def run(
    config: ConfigLike,
    *,
    trials: int | None = None,
    timeout: float | str | None = None,
    workers: int | str | None = None,
    overrides: Mapping[str, object] | None = None,
    resume: bool = False,
    listener: Listener | None = None,
    started: float | None = None,
) -> "Summary":
    """Tunes, fits the final model and writes the report. A study that exists is continued.

    `config` is a YAML file's path, or the same keys as a mapping. `overrides` sets keys as `--set` does. With `resume`,
    the study must exist. The timeout counts from the Unix time `started`, by default now.
    Raises `InputError` for a bad config or table, and `HpoError` if the work fails.
    """
    started = started or time.time()
    given = {"n_trials": trials, "timeout": timeout, "workers": workers}
    loaded = load_config(
        config, {**(overrides or {}), **{key: each for key, each in given.items() if each is not None}}
    )
    notices: list[str] = []
    with loaded.document.locating_errors():
        if resume and not loaded.database.exists():
            raise InputError(f"There is no study {loaded.config.name!r} in {loaded.database}. Start it with hpo run.")
        # The workers start first, so that their imports overlap with this process's own, and with reading the table.
        with closing(Pool(worker_count(loaded.config.workers, loaded.config.trial_budget, notices))) as pool:
            from hpo_cli.workflow.tuning import tune

            return tune(loaded, pool, listener or Listener(), notices, started, resume)
