"""`hpo run tune.py`: the script runs once, from top to bottom, as Python would run it."""

import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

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
    """Gives the exit status. With `resume` the last run must go on, and with `restart` it must not."""
    try:
        source = source_of(script)
        code = compile(source, script.absolute(), "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"cannot load {script}: {getattr(error, 'strerror', None) or error}") from None
    folder = options.folder_for(script).absolute()
    fresh = RunState(reached_digests(script.resolve(), source), short_digest(repr(list(arguments))))
    if options.seed is not None:
        fresh.seed = options.seed
    with locked(folder):
        last = RunState.read(folder)
        obstacle = "No run was begun" if last is None else last.against_resuming(fresh.code, fresh.arguments)
        if resume and obstacle:
            raise InputError(f"{obstacle}, so there is nothing to resume. Use hpo run.")
        if (obstacle or restart) and (folder / "study.db").exists():
            kept = set_aside(folder)
            listener.notice(
                f"{obstacle or 'As asked'}, so this one starts afresh. The earlier record is kept in {kept}."
            )
    state = fresh if last is None or obstacle or restart else last
    session = Session(options, listener, Output(listener.close), state.run, state.seed, "use hpo run --restart")
    hooks = Hooks(session, state, folder)
    main = ModuleType("__main__")
    main.__file__ = code.co_filename
    main.__loader__ = SourceFileLoader("__main__", code.co_filename)
    with locked(folder):
        state.write(folder)
        sys.argv[:] = [str(script), *arguments]
        sys.path.insert(0, str(script.resolve().parent))
        sys.modules["__main__"] = main
        status: object = 0
        try:
            with session.running(), hooks.installed(), seeded(state.seed):
                exec(code, vars(main))
        except SystemExit as stop:
            status = stop.code or 0
        except (KeyboardInterrupt, HpoError):
            raise
        except BaseException as error:
            traceback.print_exception(type(error), error, users_frames(error))
            status = 1
        if not isinstance(status, int):
            print(status, file=sys.stderr)
            status = 1
        state.is_finished = status == 0 and not hooks.was_interrupted
        state.write(folder)
    for line in _closing_lines(script, hooks.records, state.is_finished):
        listener.notice(line)
    return status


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
    next_step = f"hpo status, trials, export, report and logs take {script}, or a study's folder."
    return [*lines, next_step if is_finished else "No finished trial is lost. The same command goes on from here."]
