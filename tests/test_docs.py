import re
import shlex
import shutil
import signal
import subprocess
from typing import get_args

import pandas as pd
import typer
from support import HPO, ROOT, hpo, wait_until

from hpo_cli.cli.commands import app
from hpo_cli.config import sections
from hpo_cli.config.config import Config


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_walkthrough_works_as_written(project):
    shutil.copytree(ROOT / "configs", project.folder / "configs")
    blocks = re.findall(r"```sh\n(.*?)```", page("docs/walkthrough.md"), re.DOTALL)
    for line in "".join(blocks).splitlines():
        arguments = shlex.split(line, comments=True)[1:]
        if "Ctrl-C" in line:
            with subprocess.Popen([*HPO, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                wait_until(lambda config=arguments[1]: hpo("export", config).status == 0)
                process.send_signal(signal.SIGINT)
            assert process.returncode == 130
        else:
            done = hpo(*arguments)
            assert done.status == 0, (line, done.err)
    assert list(pd.read_csv("predictions.csv")) == ["customer_id", "prediction", "proba_no", "proba_yes"]


def test_every_command_and_option_is_documented():
    text = page("docs/commands.md")
    for name, command in typer.main.get_command(app).commands.items():
        assert f"`hpo {name}" in text
        options = [parameter.opts for parameter in command.params if parameter.opts[0].startswith("-")]
        assert all(any(spelling in text for spelling in spellings) for spellings in options), name


def test_every_config_key_is_documented():
    text = page("docs/config.md")
    models = [Config, sections.Data, sections.Cv, sections.Loss, sections.Ensemble]
    keys = {
        key
        for model in [*models, *get_args(strategies.AnySampler | strategies.AnyPruner)]
        for key in model.model_fields
    }
    names = {*keys, *get_args(sections.MetricName), *get_args(sections.LossName)}
    assert {name for name in names if f"`{name}`" not in text} == set()


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in page("README.md").splitlines() if line.endswith("/pytest")]
    assert command in page(".ci/run")
