"""A program in any language."""

import os
import signal
import sys
import textwrap
from pathlib import Path

import pytest
import yaml
from support import choices, floats, is_gone, wait_until

from hpo_cli.config.command_line import CommandLine
from hpo_cli.objectives.command import _reports_of

pytestmark = pytest.mark.real_workers


def write(project, source, command="sh train.sh {x}", **keys):
    (project.folder / "train.sh").write_text(textwrap.dedent(source))
    config = {"command": command, "score": "loss", "direction": "minimize", "space": {"x": floats(0, 1)}}
    project.config.write_text(yaml.safe_dump(config | {"workers": 1, "n_trials": 3} | keys))
    return project


def children():
    return [int(pid) for pid in Path("children").read_text().split()] if Path("children").exists() else []


def test_values_stay_text_and_the_last_line_is_the_score(project):
    words = ["a b", "$(touch hacked); 'x'", "{trial}"]
    source = 'printf "%s\\n" "$2"; echo "val_loss: 9 loss=7" >&2; echo "loss: $1" | tee "$HPO_TRIAL_FOLDER/saved"'
    space = {"x": floats(0, 1), "word": choices(*words)}
    write(project, source, "sh train.sh {x} {word}", space=space, n_trials=9, pruner="none").run()
    trials = project.trials()
    assert all(trial["score"] == trial["params"]["x"] for trial in trials) and not Path("hacked").exists()
    assert {project.hpo("logs", number).out.split("\n")[0] for number in range(9)} == set(words)
    assert (project.study_folder / "trials/4/saved").read_text() == f"loss: {trials[4]['score']}\n"
    assert project.hpo("export").json()["metric"] == "loss"
    assert "the code in train.sh has changed" in write(project, "echo", "sh train.sh {x} {word}", space=space).refusal()


def test_a_change_to_a_module_of_the_program_ends_the_run(project):
    Path("pkg").mkdir()
    Path("pkg/__main__.py").write_text("from pkg import model\nprint('LOSS += 1', file=open(model.__file__, 'a'))")
    Path("pkg/model.py").write_text("LOSS = 1\nprint('loss:', LOSS)\n")
    done = write(project, "", [sys.executable, "-m", "pkg"]).hpo("run")
    assert done.status == 1 and "pkg/model.py has changed during the run" in done.err
    assert "the code in pkg/model.py has changed" in project.refusal() and project.states().count("complete") == 1


def test_a_score_that_is_printed_once_is_never_pruned(project):
    write(project, "echo loss=$1", n_trials=14, sampler="random").run()
    assert project.states() == ["complete"] * 14


def test_no_trial_leaves_a_process_behind_however_it_ends(project, spawn):
    source = """
        sleep 600 & echo $! >> children
        case $1 in
          0) setsid sleep 600 & echo $! >> children; echo loss: 1; echo loss: 1;;
          1) setsid sleep 600 & echo $! >> children; echo loss: 9; sleep 600;;
          2) echo started; sleep 600;;
          3) echo out of memory; exit 7;;
          4) echo loss: 1; echo loss: NA;;
          5) [ -e stopped ] || { touch stopped; sleep 600; }; echo loss: 0;;
        esac
    """
    keys = {"space": {"x": choices(*range(6))}, "enqueue": [{"x": x} for x in range(6)], "trial_timeout": 1.5}
    write(project, source, pruner={"name": "threshold", "upper": 5}, **keys)
    process = spawn("run")
    wait_until(Path("stopped").exists)
    os.killpg(process.pid, signal.SIGKILL)
    assert "Trial 2 failed: it took longer than the trial_timeout of 1.5 s" in process.communicate()[1]
    wait_until(lambda: all(map(is_gone, children())))
    assert project.hpo("status", "--format", "json").json()["run"] == "killed"
    project.run()
    assert project.states() == ["complete", "pruned", "failed", "failed", "failed", "complete"]
    assert len(children()) == 9 and all(map(is_gone, children()))
    assert project.hpo("logs", 2).out.startswith("started\n")
    assert project.hpo("logs", 3).out == "out of memory\nTrial 3 failed: the command failed: exit status 7\n"
    assert "last 'loss' is followed by no finite number" in project.trials()[4]["failure"]


def test_each_worker_sees_one_gpu_and_its_own_number(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-a,GPU-b,GPU-c")
    source = (
        "touch $HPO_WORKER; until [ -e 0 -a -e 1 ]; do sleep 0.01; done; echo $HPO_WORKER $CUDA_VISIBLE_DEVICES loss=1"
    )
    write(project, source, gpus=[2, 0], workers=None, n_trials=2).run()
    assert {project.hpo("logs", number).out for number in (0, 1)} == {"0 GPU-c loss=1\n", "1 GPU-a loss=1\n"}
    assert "on 3 workers" in write(project, source, gpus="all", workers=None).hpo("check").out
    assert "there is no GPU 3" in write(project, source, gpus=[3], workers=None).refusal()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sh train.sh {xx}", "Did you mean 'x'"),
        ("sh train.sh {x}", "would never get y"),
        ("sh train.sh {args} | tail", "no shell reads this"),
        ("A=1 sh train.sh", "begin with env"),
        ("train.sh {args}", "Write ./train.sh"),
        ("sh 'train.sh", "quote is not closed"),
    ],
)
def test_a_command_that_cannot_work_is_refused(project, command, message):
    assert message in write(project, "", command, space={"x": floats(0, 1), "y": floats(0, 1)}).refusal()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("run", "run --on=true --sizes=1,2"),
        ("run ${args} -v", "run --on=true --sizes=1,2 -v"),
        ("run {overrides}", "run on=true sizes=[1,2]"),
        ("run --off {off} -v --off={off} --sizes {sizes} {args}", "run -v --sizes 1 2 --on=true"),
        ('run {"a":{on}} {trial_folder}/{trial}.pt {args}', 'run {"a":true} t/7.pt --sizes=1,2'),
    ],
)
def test_values_go_where_the_command_puts_them(words, expected):
    line = CommandLine(tuple(words.split()), Path())
    assert line.arguments({"on": True, "sizes": [1, 2]}, ["on", "off", "sizes"], 7, Path("t")) == expected.split()


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("epoch 3, loss: 0.31, acc: 0.9", ["0.31"]),
        ('{"loss": -1e-05}', ["-1e-05"]),
        ("loss=tensor(.5) loss = NaN", [".5", "NaN"]),
        ("val_loss: 1 train/loss=2 loss_2: 3 loss: info loss: 0,31", ["", ""]),
    ],
)
def test_a_report_is_the_number_after_the_scores_own_name(line, found):
    assert _reports_of("loss").findall(line) == found
