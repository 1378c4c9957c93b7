"""Tuning a program in any language: its values are arguments, and it prints its score."""

import math
import os
import re
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import Self

import psutil

from hpo_cli.candidate import Candidate
from hpo_cli.config.command_line import KEY, CommandLine
from hpo_cli.config.config import Config
from hpo_cli.config.reach import Reached, reached_code, short_digest, source_of
from hpo_cli.errors import InputError
from hpo_cli.objectives.base import Attempt, Job
from hpo_cli.objectives.own_code import OwnCode
from hpo_cli.operating_system import MARK, fatal_signal, kill_marked, kill_tree, was_killed
from hpo_cli.space.joint import FUNCTION
from hpo_cli.study.study import Study
from hpo_cli.trial_files import folder_of

# Other files that a command names may be ones that it writes.
_CODE_SUFFIXES = {".py", ".r", ".jl", ".sh", ".js", ".ts", ".m", ".rb", ".pl", ".lua", ".jar", ".ps1", ".bat"}
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?(?!\.?\d|,\d)|[-+]?(?:nan|inf(?:inity)?)\b"
_LAST_LINES = 15  # of a failed trial's output, which stand for its traceback


def _reports_of(name: str) -> re.Pattern[str]:
    """Finds `name: 0.3`, `name=0.3` and `"name": 0.3`, but not `val_name: 0.3`. Without a number, it finds no text."""
    return re.compile(rf"""(?<![\w./-]){re.escape(name)}["']?\s*[:=]\s*(?:[\w.]+\()?((?i:{_NUMBER})|)""")


def _code_of(line: CommandLine) -> dict[Path, Reached]:
    """The user's code that the command's words name, and the Python modules that it imports."""
    named = {word: None for word in line.words if Path(word).suffix.lower() in _CODE_SUFFIXES}
    if line.words[0].startswith("./"):
        named[line.words[0]] = None
    modules = (module.replace(".", "/") for option, module in pairwise(line.words) if option == "-m")
    as_modules = {file: line.folder for module in modules for file in (f"{module}.py", f"{module}/__main__.py")}
    code: dict[Path, Reached] = {}
    for word, root in (named | as_modules).items():
        file = line.folder / word
        try:
            code |= reached_code(file, source_of(file), None, root)
        except (SyntaxError, ValueError):  # another language
            code[file] = Reached(word, short_digest(file.read_bytes()))
        except OSError:  # the word is no file
            continue
    return code


def _times_of(files: Iterable[Path]) -> dict[Path, int | None]:
    return {file: file.stat().st_mtime_ns if file.exists() else None for file in files}


class CommandObjective(OwnCode):
    def __init__(self, config: Config, line: CommandLine, notices: list[str]) -> None:
        self._line = line
        super().__init__(config, notices)
        declared = self.space.families[FUNCTION]
        self._parameters = [parameter.name for parameter in declared.parameters]
        line.check(declared)
        program = line.words[0]
        is_a_path = Path(program).name != program
        if "{" not in program and shutil.which(line.folder / program if is_a_path else program) is None:
            hint = f" Write ./{program}, or its interpreter before it." if (line.folder / program).exists() else ""
            raise InputError(f"there is no program {program!r} that may be run.{hint}", KEY)

    @classmethod
    def read(cls, config: Config, notices: list[str], study: Study | None = None) -> Self:
        assert config.command is not None
        return cls(config, config.command, notices)

    @property
    def subject(self) -> str:
        return f"Command: {self._line}"

    def score_names(self) -> list[str]:
        return [self.config.score]

    def identity(self) -> dict[str, object]:
        return {"score": self.config.score}

    def digests(self) -> dict[str, str]:
        code = _code_of(self._line)
        self._times = _times_of(code)
        return {"the command": short_digest(str(self._line))} | dict(code.values())

    def evaluate(self, job: Job, attempt: Attempt) -> None:
        trial = attempt.trial
        if _times_of(self._times) != self._times:  # the program is read anew for each trial
            self.require_same_code()
        family, values = self.space.completed(trial.params)
        folder = folder_of(self.study_folder, trial.number)
        # A program cannot say that a line is its last, so one that is as far as a complete trial got may finish.
        lengths = (done.last_step for done in attempt.history.ranked)
        last_step = next(filter(None, lengths), math.inf)
        reports = _reports_of(self.config.score)
        latest = deque[str](maxlen=_LAST_LINES)
        score = None
        step = 0
        arguments = self._line.arguments(values, self._parameters, trial.number, folder)
        try:
            with closing(_lines_of(arguments, self._line.folder, folder, trial.number)) as lines:
                for line in lines:
                    latest.append(line)
                    for found in reports.findall(_COLOURS.sub("", line))[-1:]:
                        score = float(found.lower().replace("d", "e") or "nan")
                        step += bool(found)
                        if math.isfinite(score) and attempt.report(step, score) and step < last_step:
                            trial.prune()
                            return
            if score is None:
                raise ValueError(f"the command printed no line such as '{self.config.score}: 0.31'")
            if not math.isfinite(score):
                raise ValueError(f"the command's last '{self.config.score}' is followed by no finite number")
            trial.complete([score], Candidate(family, values).stored())
        except (ValueError, OSError):
            trial.last_lines = "".join(latest)[-4000:]
            raise


def _lines_of(arguments: list[str], cwd: Path, folder: Path, number: int) -> Generator[str, None, None]:
    """Runs a command, and prints and gives its lines. However this ends, all that the command started ends too."""
    folder.mkdir(parents=True, exist_ok=True)
    # Python would hold its lines back until it ends, which is too late for a pruner.
    variables = {"PYTHONUNBUFFERED": "1", "HPO_TRIAL": str(number), "HPO_TRIAL_FOLDER": str(folder)}
    earlier = psutil.pids()
    process = subprocess.Popen(
        arguments,
        cwd=cwd,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )

    def clear_up() -> None:
        process.wait()
        kill_marked(os.environ.get(MARK), but=earlier)  # or one that it left running would hold the pipe open

    clearing = threading.Thread(target=clear_up, daemon=True)
    clearing.start()
    assert process.stdout is not None
    try:
        for line in process.stdout:
            os.write(1, line.encode())
            yield line
        clearing.join()
    finally:
        if process.returncode is None:
            kill_tree(process.pid)
        clearing.join()
        process.stdout.close()
        with suppress(OSError):
            folder.rmdir()
    if was_killed(process.returncode) and MARK in os.environ:
        # A kill from outside may be no fault of the trial's. If its worker dies too, it is run again.
        kill_tree(os.getpid())
    if process.returncode:
        raise ChildProcessError(
            f"the command failed: {fatal_signal(process.returncode) or f'exit status {process.returncode}'}"
        )
