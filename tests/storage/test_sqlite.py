"""study.db after each kind of ending, in a bad copy, and where it cannot be written or has no log."""

import itertools
import json
import os
import pty
import shutil
import signal
import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import optuna
import psutil
import pytest
from support import HPO, ROOT, SMALL_SPACE, hpo_process, require, wait_until

from hpo_cli.config.address import Address
from hpo_cli.storage import sqlite, write_ahead_log
from hpo_cli.storage.stock import read_stock_study

pytestmark = pytest.mark.real_workers

QUICK = "import time\ndef f(p):\n    time.sleep(0.02)\n    return p['x']"
DATABASE = Path("studies/c/study.db")
# Root writes anywhere, unless it gives that right up.
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def ask(statement, path=DATABASE):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [value for (value,) in connection.execute(statement)]


def copied(folder, *suffixes):
    """The database's own file, and those beside it with these suffixes."""
    Path(folder).mkdir()
    for suffix in ("", *suffixes):
        shutil.copy(f"{DATABASE}{suffix}", folder)
    return Path(folder, DATABASE.name)


def states_in_the_file_alone():
    return ask("SELECT state FROM trials", copied("alone"))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # Python drops one in a finalizer
@pytest.mark.parametrize("on_a_network", [False, True])
def test_ctrl_c_at_any_point_of_a_write_leaves_no_lock_and_no_half_of_it(project, monkeypatch, on_a_network):
    monkeypatch.setattr(sqlite, "is_on_a_network", lambda path: on_a_network)
    monkeypatch.setattr(sqlite, "_BUSY_SECONDS", 0)
    project.write_function(QUICK, n_trials=1).search()

    def interrupt(frame, event, _):
        if event in ("call", "c_return") and next(events) == point:  # where Python looks for signals
            raise KeyboardInterrupt

    def write():
        ledger.under("")
        ledger.set("a", point)
        ledger.set("b", point)

    with project.study() as study, project.study() as other:
        for point in itertools.count():
            ledger, events = study.ledger, itertools.count()
            ledger.set("c", None)  # connected, as in a run
            try:
                sys.setprofile(interrupt)
                ledger.write(write)
            except (KeyboardInterrupt, AssertionError):  # SQLAlchemy asserts that a commit it began has ended
                other.ledger.set("c", point)  # while the traceback lives, as when trials are handed back
                assert other.ledger.get("a") == other.ledger.get("b")
            finally:
                sys.setprofile(None)
            if next(events) <= point:
                break
    assert point > 500


def test_closing_the_terminal_is_like_ctrl_c(project):
    project.write_function(QUICK, n_trials=9999)
    window, terminal = pty.openpty()
    login = "import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_DFL)"  # the tests may run under nohup
    login += "; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    process = subprocess.Popen([sys.executable, "-c", login, *HPO, "run", "c.yaml"], stdin=terminal)
    os.close(terminal)
    try:
        wait_until(lambda: project.states().count("complete") >= 3)
        os.close(window)
        assert process.wait(60) == 130
    finally:
        process.kill()
    states = states_in_the_file_alone()
    assert states.count("COMPLETE") >= 3 and "RUNNING" not in states
    assert (project.study_folder / "best.json").exists()


def test_a_run_under_nohup_goes_on_and_after_an_error_the_file_is_whole(project, spawn, customize):
    customize("import sys\nif 'run' in sys.orig_argv: import hpo_cli.cli.display as d; d._PLAIN_LINE_SECONDS = 0")
    project.write(n_trials=9999, space=SMALL_SPACE | {"n_estimators": 5}, sampler="random")
    process = spawn("run", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    before = len(wait_until(project.states))
    os.killpg(process.pid, signal.SIGHUP)
    wait_until(lambda: len(project.states()) > before + 5 or process.poll() is not None)
    assert process.poll() is None
    process.stderr.close()  # its next line of progress fails, while the worker has the database open
    process.wait(60)
    assert len(states_in_the_file_alone()) == len(project.states()) > before + 5


def test_the_file_is_whole_when_the_interruption_is_swallowed(project, spawn, customize):
    customize("""
        import sys, time

        def stay(*_):
            while True:
                try:
                    time.sleep(600)
                except KeyboardInterrupt:
                    pass

        if "run" in sys.orig_argv:
            from hpo_cli.cli import display, main

            display.Terminal.progress, main._stopping.interval = stay, 0.1
    """)
    project.write_function(QUICK, n_trials=9999)
    process = spawn("run")
    seen = len(wait_until(project.states))
    process.terminate()
    assert process.wait(60) == 130
    assert len(states_in_the_file_alone()) == len(project.states()) >= seen


@pytest.fixture(scope="module")
def killed_study(tmp_path_factory):
    """A project whose process was killed after a search. Its log has filled and started again several times."""
    folder = tmp_path_factory.mktemp("killed")
    script = f"""
import os, pathlib, sys
sys.path.append({str(ROOT / "tests")!r})
from support import Project
from hpo_cli.storage import sqlite, write_ahead_log
write_ahead_log._CHECKPOINT_BYTES = 400_000
project = Project(pathlib.Path.cwd()).write_function("def f(p):\\n    return p['x']", sampler="random")
project.job()
with project.study():
    project.search(n_trials=30)
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    return folder


@pytest.fixture
def killed(project, killed_study):
    shutil.copytree(killed_study, project.folder, dirs_exist_ok=True)
    return project


def test_after_a_kill_only_a_copy_without_its_log_is_warned_of(killed):
    assert write_ahead_log.size(DATABASE) < 600_000
    alone, whole, merged = copied("alone"), copied("whole", "-wal"), copied("merged", "-wal")
    done = hpo_process("status", "c.yaml", "--storage", f"sqlite:///{alone}")
    assert (done.status, done.err.count("Warning: alone/study.db was copied without study.db-wal")) == (0, 1)
    ask("SELECT count(*) FROM trials", merged)  # any other program merges the log as it closes
    with warnings.catch_warnings(action="error", category=UserWarning):
        for path in (whole, merged, DATABASE):
            assert len(killed.hpo("trials", "--format", "json", "--storage", f"sqlite:///{path}").json()) == 30


@pytest.mark.parametrize("kept", [(), ("-wal",), ("-wal", "-shm")], ids=str)
def test_a_read_only_study_is_read_whole(killed, kept):
    require(not WITHOUT_PRIVILEGE or shutil.which("setpriv"), "setpriv")
    if not kept:
        write_ahead_log.merge(DATABASE)
    files = list(copied("locked", *kept).parent.iterdir())
    for path in (*files, Path("locked")):
        path.chmod(0o555)
    assert subprocess.run([*WITHOUT_PRIVILEGE, "touch", "locked/new"], capture_output=True).returncode
    command = [*WITHOUT_PRIVILEGE, *HPO, "status", "c.yaml", "--format=json", "--storage=sqlite:///locked/study.db"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["trials"]["complete"] == 30


@pytest.mark.parametrize("cut", [100, 4096, 50_000])
def test_a_truncated_file_is_called_damaged_and_left_alone(killed, cut):
    ask("SELECT count(*) FROM trials")
    DATABASE.write_bytes(left := DATABASE.read_bytes()[:-cut])
    for command in ("status", "check"):
        message = killed.refusal(command)
        assert "is damaged" in message and "are kept" not in message
    assert DATABASE.read_bytes() == left


@pytest.mark.parametrize(("revision", "fix"), [("v3.0.0.d", "optuna storage upgrade"), ("v9.0.0.a", "Upgrade hpo")])
def test_another_optuna_schema_is_refused_and_left_alone(killed, revision, fix):
    ask(f"UPDATE alembic_version SET version_num = '{revision}'")
    before = DATABASE.read_bytes()
    assert fix in killed.refusal("run", "--trials", 40)
    assert DATABASE.read_bytes() == before


def test_the_tables_are_those_that_optuna_makes(killed):
    optuna.storages.RDBStorage("sqlite:///theirs.db").engine.dispose()
    for statement in (
        "SELECT sql FROM sqlite_master WHERE tbl_name != 'hpo_arrays' ORDER BY name",
        "SELECT version_num FROM alembic_version",
        "SELECT schema_version || library_version FROM version_info",
    ):
        assert ask(statement) == ask(statement, "theirs.db")


def test_sqlite_without_returning_holds_a_study(project, monkeypatch):
    """SQLAlchemy goes by the version that the module gives. CI's SQLite is newer, so the statements are checked."""
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 0))
    monkeypatch.setattr(sqlite3, "connect", traced)
    assert len(project.write_function(QUICK).search()) == 3
    inserts = [statement for statement in statements if statement.startswith("INSERT")]
    assert inserts and not [statement for statement in inserts if "RETURNING" in statement]


@pytest.mark.parametrize("is_new", [True, False])
def test_a_study_on_nfs_has_no_log(project, monkeypatch, is_new):
    project.write_function(QUICK)
    if not is_new:
        project.search(n_trials=1)
        assert ask("PRAGMA journal_mode") == ["wal"]
    mounts = {"/": "ext4", str(project.folder): "nfs4", f"{project.folder}/stud": "ext4"}
    listed = [SimpleNamespace(mountpoint=folder, fstype=kind) for folder, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed if all else listed[:1])
    assert len(project.search()) == 3
    assert ask("PRAGMA journal_mode") == ["delete"]


@pytest.mark.parametrize(
    ("kind", "is_remote"),
    [
        *((kind, True) for kind in ("virtiofs", "vboxsf", "gcsfuse", "fuse.gcsfuse", "fuse.s3fs", "fuse.rclone")),
        *((kind, False) for kind in ("ext4", "overlay", "fuseblk", "fuse.fuse-overlayfs")),
    ],
)
def test_buckets_and_a_hosts_folders_count_as_network_folders(tmp_path, monkeypatch, kind, is_remote):
    mounts = [SimpleNamespace(mountpoint=str(tmp_path), fstype=kind)]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert sqlite.is_on_a_network(tmp_path / "study.db") == is_remote


def test_optunas_own_study_is_read_from_a_windows_share(tmp_path, monkeypatch):
    storage = optuna.storages.RDBStorage(f"sqlite:///{tmp_path / 'optuna.db'}")
    optuna.create_study(storage=storage, study_name="theirs")
    storage.engine.dispose()
    # As on a share, the URI has the path's first folder for its host.
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file:/{path}")
    assert read_stock_study(Address(tmp_path / "optuna.db"), None, "").name == "theirs"
