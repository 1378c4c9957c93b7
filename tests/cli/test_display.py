"""What reaches the terminal, and what must not."""

import json
import os
import pty
import subprocess
import sys

import optuna
from support import HPO, hpo_process, table


def test_trials_that_optuna_adds_are_not_counted_and_a_run_says_so(project):
    project.write().search()
    study = optuna.load_study(study_name="c", storage=f"sqlite:///{project.study_folder / 'study.db'}")
    study.optimize(lambda trial: 0.0, n_trials=2)
    assert "2 trials of this study did not come from hpo" in project.run("--trials", 5).err
    assert len(project.trials()) == 7 and project.hpo("export").json()["score"] > 0


def test_an_escape_character_in_a_label_does_not_reach_the_terminal(project):
    project.write(table().replace({"yes": "\x1b[2Jyes"}), n_trials=1).search()
    project.hpo("fit")
    table()[:3].to_csv("new.csv", index=False)
    screen, terminal = pty.openpty()
    subprocess.run([*HPO, "predict", "c.yaml", "new.csv"], stdout=terminal, stderr=subprocess.DEVNULL, check=True)
    shown = os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert b"?[2Jyes" in shown and b"\x1b" not in shown


def test_run_and_check_name_an_assumed_encoding(project):
    project.write(n_trials=1)
    table().replace({"red": "café"}).to_csv("train.csv", index=False, encoding="cp1252")
    assert "1252" in project.run().err


MISTYPED_KEYS = (
    "data.path",
    "data.test",
    "data.target",
    "name",
    "metric",
    "sampler",
    "start_from",
    "seed",
    "storag",
    "studies_dir",
)


def test_a_closed_output_is_no_error(project):
    project.write_function("def f(p):\n    return p['x']").search()
    done = hpo_process("export", "c.yaml", preexec_fn=lambda: os.close(1))
    assert (done.status, done.err) == (0, "")


def test_a_url_in_the_wrong_place_does_not_show_its_password(project):
    project.write()
    url = "postgresql://hpo:hun.ter2@127.0.0.1:1/studies"
    commands = [
        [url],
        ["status", url],
        ["status", "c.yaml", url],
        ["status", "c.yaml", "--format", url],
        ["status", "c.yaml", f"--storag={url}"],
        ["status", "c.yaml", "--set", f"{url}?sslmode=require"],
        ["status", "c.yaml", "postgresql://127.0.0.1:1/studies?password=hun.ter2"],
        ["init", url, "--target", "y"],
        *(["check", "c.yaml", "--set", f"{key}={url}"] for key in MISTYPED_KEYS),
    ]
    script = """
import json, sys
from hpo_cli.cli.main import main
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as stop:
        print("\\0", stop.code, end="\\0", sep="", file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script, json.dumps(commands)], capture_output=True, text=True)
    parts = done.stderr.split("\0")
    assert parts[1::2] == ["2"] * len(commands), done.stderr
    for message in (*parts[::2], done.stdout):
        assert "hun" not in message and "ter2" not in message, message
    assert "postgresql://hpo:...@127.0.0.1:1/studies" in parts[4]
