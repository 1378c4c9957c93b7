"""`hpo logs`: what a trial printed, and why it failed."""

from pathlib import Path

from hpo_cli.results.trials import numbered_trial
from hpo_cli.study.identity import tunes_a_table
from hpo_cli.study.study import Study
from hpo_cli.trial_files import log_of


def log_text(study: Study, folder: Path, number: int) -> str:
    trial = numbered_trial(study, number)
    log = log_of(folder, number)
    printed = log.read_text(encoding="utf-8", errors="replace") if log.exists() and not tunes_a_table(study) else ""
    parts = [printed, "" if printed.endswith(trial.last_lines) else trial.last_lines]
    if trial.failure:
        parts.append(f"Trial {number} failed: {trial.failure}")
    return "".join(part.removesuffix("\n") + "\n" for part in parts if part)
