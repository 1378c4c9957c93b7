import json
import os
import pty
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from importlib.util import find_spec

import optuna
import pytest
from support import HPO, ROOT, SMALL_SPACE, choices, hpo, hpo_process, require, table, wait_until

import hpo_cli


def test_help_imports_no_numerical_library():
    imports = subprocess.run([sys.executable, "-X", "importtime", *HPO[1:], "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "lightgbm", "optuna", "sklearn", "scipy"}
    assert hpo("--version").out == f"hpo {hpo_cli.__version__}\n"


def test_the_shell_completes_commands():
    request = {"_HPO_COMPLETE": "complete_bash", "COMP_WORDS": "hpo res", "COMP_CWORD": "1"}
    assert hpo_process(env=os.environ | request).out.split() == ["resume"]


def test_a_run_is_quiet_and_plain_off_a_terminal_and_errors_have_a_status(project):
    project.write(workers=2)
    (project.folder / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    done = subprocess.run([sys.executable, "-P", *HPO[1:], "run", "c.yaml"], capture_output=True, text=True)
    assert done.returncode == 0
    assert [line.split()[0] for line in done.stdout.splitlines()][:2] == ["Study", "Best:"]
    assert {line.split()[0] for line in done.stderr.splitlines()} == {
        "Data:",
        "Task:",
        "Score:",
        "Search:",
        "Reproducible:",
        "Searching:",
        "Fitting",
    }
    assert "\x1b" not in done.stdout + done.stderr
    assert json.loads((project.study_folder / "best.json").read_text()) == project.hpo("export").json()
    (project.folder / "random.py").unlink()
    bad = hpo_process("run", "missing.yaml")
    assert (bad.status, bad.out, bad.err.startswith("Error: Cannot read the config")) == (2, "", True)


def test_a_terminal_gets_a_live_bar(project):
    project.write(n_trials=20)
    screen, terminal = pty.openpty()
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {
        "TERM": "xterm",
        "COLUMNS": "120",
    }
    process = subprocess.Popen([*HPO, "run", "c.yaml"], stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with pytest.raises((OSError, EOFError)):
        while chunk := os.read(screen, 4096):
            shown += chunk
        raise EOFError
    os.close(screen)
    assert process.wait() == 0
    assert all(part in shown.decode() for part in ("━", " left", "best logloss", " complete"))


def test_a_timeout_alone_sets_no_trial_limit_and_too_short_a_one_leaves_a_study_that_resumes(project):
    assert "until 600 s," in project.write(n_trials=None, timeout="10m").hpo("check").out
    done = project.hpo("run", "--timeout", 0.01)
    assert done.status == 1 and "longer timeout" in done.err and not (project.study_folder / "model").exists()
    project.run("--timeout", 60, "--trials", 2)
    assert len(project.hpo("predict", "train.csv").csv()) == 300
    status = project.hpo("status", "--format", "json").json()
    assert (status["trials"]["running"], status["trials"]["failed"]) == (0, 0)


def test_trials_and_status_in_every_format(project):
    trials = project.write(space=SMALL_SPACE, also_report=["auc"], n_trials=6).search()
    assert all({"number", "state", "score", "model", "params", "seconds"} <= set(trial) for trial in trials)
    sheet = project.hpo("trials", "--format", "csv").csv()
    assert list(sheet["num_leaves"]) == [trial["params"]["num_leaves"] for trial in trials]
    assert sheet["auc"][0] == trials[0]["also_report"]["auc"]
    assert len(project.hpo("trials").out.splitlines()) == 7
    assert [study["study"] for study in hpo("status", "--format", "json").json()] == ["c"]
    assert "logloss" in hpo("status").out
    assert project.hpo("export", "--trial", 0).json()["score"] == trials[0]["score"]


def test_optuna_reads_the_study_as_it_is_and_can_add_to_it(project):
    space = SMALL_SPACE | {"extra_trees": choices(False, True)}
    ours = project.write(table(), space, metric="auc", n_trials=12, pruner="asha").search()
    theirs = optuna.load_study(study_name="c", storage=f"sqlite:///{project.study_folder}/study.db")
    assert [(each.params, each.state.name.lower()) for each in theirs.trials] == [
        (t["params"], t["state"]) for t in ours
    ]
    assert theirs.best_value == project.hpo("export").json()["score"]
    with project.study() as study:
        for read, stored in zip(theirs.trials, study.ledger.trials, strict=True):
            assert vars(read) | {"_trial_id": 0} == vars(stored) | {"_trial_id": 0}
    theirs.enqueue_trial({"num_leaves": 13})
    assert project.search(n_trials=13)[12]["params"]["num_leaves"] == 13


def test_another_database_can_hold_the_study(project):
    optuna.create_study(study_name="theirs", storage="sqlite:///shared.db")
    project.write().run("--storage", "sqlite:///shared.db")
    assert optuna.get_all_study_names("sqlite:///shared.db") == ["theirs", "c"]
    assert "not made by hpo" in project.refusal("run", "--storage", "sqlite:///shared.db", "--set", "name=theirs")
    assert "holds the results of a study that is not in" in project.refusal("run")


def test_the_dashboard_serves_the_study_as_it_grows_and_cannot_delete_it(project):
    project.write().search()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def served(method="GET"):
        request = urllib.request.Request(f"http://127.0.0.1:{port}/api/studies/1", method=method)
        try:
            with opener.open(request) as response:
                return json.loads(response.read() or "{}")
        except urllib.error.URLError:
            return None

    with subprocess.Popen([*HPO, "dashboard", "c.yaml", "--port", str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            assert len(wait_until(served)["trials"]) == 3
            project.search(n_trials=5)
            wait_until(lambda: len(served()["trials"]) == 5)
            assert served("DELETE") is None
        finally:
            process.terminate()
    assert len(project.trials()) == 5


def test_a_missing_extra_gives_the_command_that_installs_it(project, monkeypatch):
    project.write().search()
    monkeypatch.setitem(sys.modules, "optuna_dashboard", None)
    assert "pip install optuna-dashboard" in project.refusal("dashboard")


@pytest.mark.parametrize("config", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_runs(tmp_path, config):
    if "sampler: {name: gp" in config.read_text():
        require(find_spec("torch"), "PyTorch")
    elsewhere = ("--set", f"studies_dir={tmp_path}", "--set", "timeout=null")
    if "data:" in config.read_text() and "cv:" not in config.read_text() and "pruner" not in config.read_text():
        elsewhere += ("--set", "cv.folds=2")
    done = hpo("run", config, "--trials", 4, "--workers", 1, *elsewhere)
    assert (done.status, "Warning" in done.err) == (0, False), done.err
    status = hpo("status", config, "--format", "json", *elsewhere).json()
    assert status["trials"]["complete"] + status["trials"]["pruned"] == 4
    assert status["best"]["model"] == "function" or status["verdict"]["gain_interval"] is not None
