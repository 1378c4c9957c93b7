"""A real PostgreSQL server, and a real Dask cluster."""

import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import optuna
import psycopg
import pytest
from support import ROOT, SMALL_SPACE, hpo, require, wait_until, without_times

from benchmarks.servers import PASSWORD, free_port, pgbouncer_program

pytestmark = pytest.mark.real_workers

NAP = "import os, time\ndef f(p):\n    time.sleep(0.3)\n    return os.getppid()"


@pytest.fixture
def url(postgres):
    return postgres.new_database()


def with_the_password(url):
    return url.replace("${HPO_PASSWORD}", quote(PASSWORD, safe=""))


def test_every_command_works_and_none_shows_the_password(project, postgres, url):
    project.write(space=SMALL_SPACE, storage=with_the_password(url), n_trials=6)
    commands = [
        ["check"],
        ["worker", "--trials", 2],
        ["run"],
        ["resume"],
        ["status"],
        ["trials"],
        ["export"],
        ["report"],
    ]
    done = [project.hpo(*each) for each in [*commands, ["fit"], ["oof"], ["predict", "train.csv"]]]
    assert [each.status for each in done] == [0] * len(done), done
    files = [path.read_text(errors="replace") for path in project.study_folder.rglob("*") if path.is_file()]
    assert not any("s3cret" in text for text in [*map(str, done), *files, postgres.dump(url)])
    assert not (project.study_folder / "study.db").exists()
    trials = project.trials()
    theirs = optuna.load_study(study_name="c", storage=with_the_password(url).replace("ql:", "ql+psycopg:"))
    assert [trial.params for trial in theirs.trials] == [trial["params"] for trial in trials]
    project.search(storage="sqlite:///c.db")
    on_sqlite = project.hpo("trials", "--format", "json", "--storage", "sqlite:///c.db").json()
    assert without_times(on_sqlite) == without_times(trials)


def test_a_failed_connection_names_the_cause_and_not_the_password(project, postgres, url, spawn):
    wrong = url.replace("${HPO_PASSWORD}", "hunter2")
    for address, cause in (
        (wrong, "password authentication"),
        (wrong.replace(str(postgres.port), str(free_port())), "refused"),
    ):
        done = project.write().hpo("run", "--storage", address)
        assert (done.status, cause in done.err, "hunter2" in done.err) == (1, True, False), done.err
    assert "UNSET_VARIABLE is not set" in project.refusal(
        "run", "--storage", url.replace("HPO_PASSWORD", "UNSET_VARIABLE")
    )
    project.write_function(NAP, storage=url, n_trials=9999)
    process = spawn("run", "--storage", with_the_password(url))
    wait_until(project.states)
    process.send_signal(signal.SIGINT)
    err = process.communicate()[1]
    assert ("To go on" in err, "s3cret" in err) == (True, False)


def test_a_copy_is_whole_and_any_machine_with_the_data_makes_the_model(project, url):
    project.write(space=SMALL_SPACE, n_trials=8).run()
    views = (["trials", "--format", "json"], ["status", "--format", "json"], ["export"], ["predict", "train.csv"])
    before = [project.hpo(*view).out for view in views]
    assert project.hpo("copy", "--to", url).status == 0
    assert "already" in project.refusal("copy", "--to", url)
    shutil.rmtree(project.study_folder)
    project.run("--storage", url)
    assert project.hpo("copy", "--storage", url, "--to", "sqlite:///studies/c/study.db").status == 0
    assert [project.hpo(*view).out for view in views] == before


def ask(url, statement):
    with psycopg.connect(with_the_password(url), autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def test_a_study_is_made_and_run_through_pgbouncer_with_a_single_session(project, postgres, url):
    require(pgbouncer_program(), "PgBouncer")
    with postgres.pgbouncer(sessions=1) as port:
        pooled = url.replace(f":{postgres.port}/", f":{port}/")
        project.write_function("def f(p):\n    return p['x']", storage=pooled, n_trials=12).run()
        assert project.states() == ["complete"] * 12


@pytest.mark.parametrize("limit", ["lock_timeout", "statement_timeout"])
def test_a_writer_outwaits_a_roles_timeout(project, url, limit):
    project.write(storage=url).job()
    ask(url, f"ALTER ROLE hpo IN DATABASE {url.rpartition('/')[2]} SET {limit} = '200ms'")
    waiters = set()

    def has_seen_a_second_try():
        waiters.add(ask(url, "SELECT max(pid) FROM pg_locks WHERE NOT granted"))
        return len(waiters - {None}) > 1

    def hold_the_lock():
        write = threads.submit(second.ledger.set, "key", "value")
        wait_until(lambda: write.done() or has_seen_a_second_try())
        return write

    with project.study() as first, project.study() as second, ThreadPoolExecutor() as threads:
        first.ledger.write(hold_the_lock).result()
        assert first.ledger.get("key") == "value"


def test_a_server_with_another_optuna_schema_is_refused(project, url):
    project.write(storage=url).job()
    ask(url, "UPDATE alembic_version SET version_num = 'v3.0.0.d'")
    assert "optuna storage upgrade" in project.refusal("status")
    project.write(name="other").job()
    assert "optuna storage upgrade" in project.refusal("copy", "--to", url)
    assert ask(url, "SELECT count(*) FROM studies") == 1


def test_the_slurm_recipe_uses_every_cpu_and_fits_a_default_server(project, url, spawn):
    recipe = (ROOT / "docs" / "cluster.md").read_text()
    jobs, cpus = map(int, re.search(r"--array=1-(\d+)\n#SBATCH --cpus-per-task=(\d+)", recipe).groups())
    assert re.search(r"hpo worker .*--workers \$SLURM_CPUS_PER_TASK", recipe)
    project.write_function("import time\ndef f(p):\n    time.sleep(600)", storage=url)
    spawn("worker", "--workers", 1)
    wait_until(lambda: project.states() == ["running"])
    held = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'hpo' AND datname = current_database()"
    wait_until(lambda: ask(url, held) == 2)  # the worker's and the command's
    allowed = int(ask(url, "SHOW max_connections")) - int(ask(url, "SHOW superuser_reserved_connections"))
    assert jobs * (cpus + 1) < allowed


@pytest.fixture
def dask(tmp_path):
    """A scheduler's address, and a way to add a worker. They have no password, and cannot see the project's files."""
    address, started = f"tcp://127.0.0.1:{free_port()}", []
    (elsewhere := tmp_path / "elsewhere").mkdir()
    bare = {"PYTHONPATH": str(ROOT)}  # the code under test, whichever copy is installed

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--no-dashboard", *arguments]
        with (elsewhere / "log").open("a") as log:
            started.append(subprocess.Popen(command, cwd=elsewhere, env=bare, stdout=log, stderr=log))
        return started[-1]

    start("scheduler", "--host", address, "--dashboard-address", "127.0.0.1:0")
    options = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-nanny", "--nthreads", "1")
    yield address, lambda: start("worker", address, *options)
    for process in started:
        process.kill()
        process.wait()
    assert "s3cret" not in (elsewhere / "log").read_text()


def test_dask_workers_come_and_go_and_the_run_ends_with_a_model(project, url, dask, spawn):
    address, add_worker = dask
    project.write_function(NAP, storage=url, n_trials=16, takeover_after=3)
    process = spawn("run", "--cluster", address)
    from distributed import Client

    with Client(address) as client:  # a cluster that adapts would now start a worker
        wait_until(lambda: client.sync(client.scheduler.adaptive_target))
    first = add_worker()
    wait_until(lambda: project.states()[1:][-1:] == ["running"])
    first.kill()
    second = add_worker()
    wait_until(lambda: second.pid in (trial["score"] for trial in project.trials()))
    with project.study() as study:  # the run's laptop sleeps, until the workers have given up on it
        study.ledger.write(lambda: process.send_signal(signal.SIGSTOP))
        wait_until(lambda: not study.ledger.under("alive:"))
    process.send_signal(signal.SIGCONT)
    assert process.wait(100) == 0, process.stderr.read()
    assert project.states() == ["complete"] * 16
    assert {trial["score"] for trial in project.trials()} == {first.pid, second.pid}

    done = project.write(space=SMALL_SPACE, storage=url, name="table", n_trials=6).run("--cluster", address)
    assert "Searching:" in done.err and "Verdict: On new rows" in done.out
    assert len(project.trials("table")) == 6
    assert len(project.hpo("predict", "train.csv").csv()) == 300


def test_a_cluster_is_refused_with_sqlite(project):
    done = hpo("run", project.write().config, "--cluster", f"tcp://127.0.0.1:{free_port()}")
    assert (done.status, "SQLite's locks do not hold across machines" in done.err) == (2, True)
