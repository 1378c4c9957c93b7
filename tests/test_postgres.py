"""A real PostgreSQL server, and a real Dask cluster."""

import shutil
import signal
import subprocess
import sys
from urllib.parse import quote

import optuna
import pytest
from support import SMALL_SPACE, hpo, wait_until, without_times

from benchmarks.servers import PASSWORD, free_port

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


@pytest.fixture
def dask(tmp_path):
    """A scheduler's address, and a way to add a worker. They have no password, and cannot see the project's files."""
    address, started = f"tcp://127.0.0.1:{free_port()}", []
    (elsewhere := tmp_path / "elsewhere").mkdir()

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--no-dashboard", *arguments]
        with (elsewhere / "log").open("a") as log:
            started.append(subprocess.Popen(command, cwd=elsewhere, env={}, stdout=log, stderr=log))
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
    first = add_worker()
    project.write_function(NAP, storage=url, n_trials=24, takeover_after=3)
    process = spawn("run", "--cluster", address)
    wait_until(lambda: project.states()[1:][-1:] == ["running"])
    first.kill()
    second = add_worker()
    wait_until(lambda: second.pid in (trial["score"] for trial in project.trials()))
    with project.study() as study:  # the run's laptop sleeps, until the workers have given up on it
        study.ledger.write(lambda: process.send_signal(signal.SIGSTOP))
        wait_until(lambda: not study.ledger.under("alive:"))
    process.send_signal(signal.SIGCONT)
    assert process.wait(100) == 0, process.stderr.read()
    assert project.states() == ["complete"] * 24
    assert {trial["score"] for trial in project.trials()} == {first.pid, second.pid}

    done = project.write(space=SMALL_SPACE, storage=url, name="table", n_trials=6).run("--cluster", address)
    assert "Searching:" in done.err and "Verdict: On new rows" in done.out
    assert len(project.trials("table")) == 6
    assert len(project.hpo("predict", "train.csv").csv()) == 300


def test_a_cluster_is_refused_with_sqlite(project):
    done = hpo("run", project.write().config, "--cluster", f"tcp://127.0.0.1:{free_port()}")
    assert (done.status, "SQLite's locks do not hold across machines" in done.err) == (2, True)
