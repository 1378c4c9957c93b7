"""Tuning a program in any language: its values are arguments, and it prints its score."""

import math
import os
import re
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from hpo_cli.candidate import Candidate
from hpo_cli.config.command_line import KEY, CommandLine
from hpo_cli.config.config import Config
from hpo_cli.config.reach import reached_digests, short_digest, source_of
from hpo_cli.errors import InputError
from hpo_cli.objectives.base import Attempt, Job, finite
from hpo_cli.objectives.own_code import OwnCode
from hpo_cli.operating_system import fatal_signal, kill_started
from hpo_cli.space.joint import FUNCTION
from hpo_cli.study.study import Study
from hpo_cli.trial_files import folder_of

# Other files that a command names may be ones that it writes.
_CODE_SUFFIXES = {".py", ".r", ".jl", ".sh", ".js", ".ts", ".m", ".rb", ".pl", ".lua", ".jar", ".ps1", ".bat"}
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?!\.?\d|,\d)|[-+]?(?:nan|inf(?:inity)?)\b"
_LAST_LINES = 15  # of a failed trial's output, which stand for its traceback


def _reports_of(name: str) -> re.Pattern[str]:
    """Finds `name: 0.3`, `name=0.3` and `"name": 0.3`, but not `val_name: 0.3`."""
    return re.compile(rf"""(?<![\w./-]){re.escape(name)}["']?\s*[:=]\s*(?:[\w.]+\()?((?i:{_NUMBER}))""")


def code_files(line: CommandLine) -> dict[str, Path]:
    """The user's code among the command's words, by word."""
    files = {word: line.folder / word for word in line.words if Path(word).suffix.lower() in _CODE_SUFFIXES}
    if line.words[0].startswith("./"):
        files[line.words[0]] = line.folder / line.words[0]
    for option, module in zip(line.words, line.words[1:], strict=False):
        if option == "-m":
            files[module] = line.folder / f"{module.replace('.', '/')}.py"
    return {word: file for word, file in files.items() if os.path.isfile(file)}  # noqa: PTH113  # a word may be too long


class CommandObjective(OwnCode):
    def __init__(self, config: Config, line: CommandLine, notices: list[str]) -> None:
        self._line = line
        self._checked: list[tuple[int, int]] = []
        super().__init__(config, notices)
        declared = self.space.families[FUNCTION]
        self._parameters = [parameter.name for parameter in declared.parameters]
        line.check(self._parameters, [parameter.name for parameter in declared.searched])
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
        digests = {"the command": short_digest(str(self._line))}
        for word, file in code_files(self._line).items():
            try:
                digests |= reached_digests(file, source_of(file))
            except (SyntaxError, ValueError):  # another language
                digests[word] = short_digest(file.read_bytes())
        return digests

    def _edits(self) -> list[tuple[int, int]]:
        """The program is read anew for each trial. Looking at its files' times costs less than comparing them."""
        folders = {file.parent for file in code_files(self._line).values()}
        files = sorted(file for folder in folders for file in folder.iterdir() if file.suffix.lower() in _CODE_SUFFIXES)
        return [
            (status.st_mtime_ns, status.st_size)
            for status in map(Path.lstat, [*files, *code_files(self._line).values()])
        ]

    def evaluate(self, job: Job, attempt: Attempt) -> None:
        trial = attempt.trial
        if self._edits() != self._checked:
            self._checked = self._edits()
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
                        score = float(found)
                        step += 1
                        if math.isfinite(score) and attempt.report(step, score) and step < last_step:
                            trial.prune()
                            return
            if score is None:
                raise ValueError(f"the command printed no line such as '{self.config.score}: 0.31'")
            trial.complete([finite(score)], Candidate(family, values).stored())
        except (ValueError, OSError):
            trial.last_lines = "".join(latest)[-4000:]
            raise


def _lines_of(arguments: list[str], cwd: Path, folder: Path, number: int) -> Generator[str, None, None]:
    """Runs a command, and prints and gives its lines. However this ends, all that the command started ends too."""
    folder.mkdir(parents=True, exist_ok=True)
    # Python would hold its lines back until it ends, which is too late for a pruner.
    variables = {"PYTHONUNBUFFERED": "1", "HPO_TRIAL": str(number), "HPO_TRIAL_FOLDER": str(folder)}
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
        kill_started(None)  # or one that it left running would hold the pipe open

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
            kill_started(process.pid)
        clearing.join()
        process.stdout.close()
        with suppress(OSError):
            folder.rmdir()
    if process.returncode:
        raise ChildProcessError(
            f"the command failed: {fatal_signal(process.returncode) or f'exit status {process.returncode}'}"
        )
