"""`hpo run tune.py`: the script runs once, from top to bottom, as Python would run it."""

import shutil
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from optuna.exceptions import DuplicatedStudyError

from hpo_cli.commands.lifecycle import locked
from hpo_cli.config.reach import reached_digests, short_digest, source_of, users_frames
from hpo_cli.config.sections import ScriptOptions
from hpo_cli.errors import HpoError, InputError, counts_in_words, number
from hpo_cli.generators import seeded
from hpo_cli.listener import Listener
from hpo_cli.scripts.hooks import Hooks
from hpo_cli.scripts.output import Output
from hpo_cli.scripts.record import Record
from hpo_cli.scripts.run_state import RunState, set_aside
from hpo_cli.scripts.session import Session


def run_script(
    script: Path, arguments: Sequence[str], options: ScriptOptions, listener: Listener, resume: bool, restart: bool
) -> int:
    """Gives the exit status. With `resume` the last run goes on even after an edit, and with `restart` it does not."""
    try:
        source = source_of(script)
        code = compile(source, script.absolute(), "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"cannot load {script}: {getattr(error, 'strerror', None) or error}") from None
    folder = options.folder_for(script).absolute()
    fresh = RunState(reached_digests(script.resolve(), source), short_digest(repr(list(arguments))))
    if options.seed is not None:
        fresh.seed = options.seed
    with _state_for_the_run(folder, fresh, listener, resume, restart) as state:
        output = Output(listener.close)
        session = Session(options, listener, output, state.run, state.seed, "use hpo run --restart")
        session.is_resumed = state.calls > 0
        hooks = Hooks(session, state, folder)
        with session.running(), hooks.installed(), seeded(state.seed):
            status = _as_main(code, script, arguments)
        state.is_finished = status == 0 and not hooks.was_interrupted
        state.write(folder)
    for line in _closing_lines(script, hooks.studies.records, state.is_finished):
        listener.notice(line)
    return status


@contextmanager
def _state_for_the_run(
    folder: Path, fresh: RunState, listener: Listener, resume: bool, restart: bool
) -> Iterator[RunState]:
    """Holds the folder. An earlier record is set aside, and is put back if the new run comes to no study."""
    kept = None
    with locked(folder):
        last = RunState.read(folder)
        if last is not None and resume:
            last.code = fresh.code
        obstacle = "No run was begun" if last is None else last.against_resuming(fresh.code, fresh.arguments)
        obstacle = "You asked for a restart" if restart else obstacle
        if resume and obstacle:
            raise InputError(f"{obstacle}, so there is nothing to resume. Use hpo run.")
        if obstacle and (folder / "study.db").exists():
            kept = set_aside(folder)
            listener.notice(f"{obstacle}, so this run starts afresh. The earlier record is kept in {kept}.")
    state = fresh if last is None or obstacle else last
    try:
        with locked(folder):
            state.write(folder)
            yield state
    finally:
        if kept is not None and not state.calls and not state.created:
            shutil.rmtree(folder)
            kept.rename(folder)
            listener.notice(f"This run came to no study, so the earlier record is back in {folder}.")


def _as_main(code: CodeType, script: Path, arguments: Sequence[str]) -> int:
    main = ModuleType("__main__")
    main.__file__ = code.co_filename
    main.__loader__ = SourceFileLoader("__main__", code.co_filename)
    sys.argv[:] = [str(script), *arguments]
    sys.path.insert(0, str(script.resolve().parent))
    sys.modules["__main__"] = main
    try:
        exec(code, vars(main))
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except DuplicatedStudyError:
        raise HpoError(
            "The script makes a study that its storage has already, so Python would fail here too. "
            "Pass load_if_exists=True to create_study, or give the study a new name."
        ) from None
    except (KeyboardInterrupt, HpoError):
        raise
    except BaseException as error:
        traceback.print_exception(type(error), error, users_frames(error))
        return 1
    return 0


def _closing_lines(script: Path, records: list[Record], is_finished: bool) -> list[str]:
    if not records:
        return [f"{script.name} did not call study.optimize, so hpo has recorded nothing."] * is_finished
    lines = []
    for record in [record for record in records if hasattr(record, "study")][:8]:
        study = record.study
        best = "".join(
            f" Best: trial {one.number}, {study.criteria[0].name} {number(one.score)}." for one in study.ranked[:1]
        )
        lines.append(f"Study {study.name!r}: {counts_in_words(study.counts)}.{best} In {record.folder}")
    if is_finished:
        return [*lines, f"hpo status, trials, export, report and logs take {script}, or a study's folder."]
    return [
        *lines,
        f"No finished trial is lost. The same command goes on from here, or after an edit: hpo resume {script}",
    ]
