import re
import shlex
import shutil
import signal
import subprocess
import sys
from typing import get_args

import pandas as pd
import pytest
from support import HPO, ROOT, hpo, hpo_process, wait_until

from hpo_cli.config import sections
from hpo_cli.config.config import Config
from hpo_cli.config.names import PRUNERS, SAMPLERS
from hpo_cli.metrics import METRICS

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def without_code_blocks(text):
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def anchors_in(text):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", without_code_blocks(text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, name):
    file, _, anchor = link.partition("#")
    target = ((ROOT / name).parent / file).resolve() if file else ROOT / name
    if not anchor:
        return target.exists()
    return target.is_file() and anchor in anchors_in(page(target))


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


def follow(project, name):
    """Saves the page's configs and runs its commands. Gives all that they print."""
    shutil.copytree(ROOT / "configs" / "data", project.folder / "configs" / "data")
    printed = ""
    for language, block in re.findall(r"```(yaml|sh)\n(.*?)```", page(name), re.DOTALL):
        if language == "yaml":
            (project.folder / block.split()[1]).write_text(block + "workers: 1\n")
        for line in block.splitlines() if language == "sh" else ():
            arguments = shlex.split(line, comments=True)[1:]
            done = (hpo_process if arguments == ["run", "tune.py"] else hpo)(*arguments)
            assert done.status == 0, (line, done.err)
            printed += done.out + done.err
    return printed


def test_the_credit_risk_page(project):
    printed = follow(project, "docs/credit-risk.md")
    decisions = pd.read_csv("decisions.csv")
    assert ((decisions["prediction"] == "bad") == (decisions["proba_bad"] > 1 / 11)).all()
    assert "debt_ratio" in set(decisions["reason_1"])
    assert "for acting on everyone" in printed
    assert re.findall("Drift: '(.+?)'", printed) == ["debt_ratio"]
    assert printed.count("its gain in logloss is -") == 2


def test_the_insurance_page(project):
    follow(project, "docs/insurance.md")
    (source,) = re.findall(r"```python\n(.*?)```", page("docs/insurance.md"), re.DOTALL)
    without_hpo = "import sys; sys.modules['hpo_cli'] = sys.modules['lightgbm'] = None\n"
    printed = subprocess.run([sys.executable, "-c", without_hpo + source], capture_output=True, text=True, check=True)
    (project.folder / "two.csv").write_text("age,area,power,years\n22,city,180,1\n55,rural,,0.5\n")
    expected = hpo("predict", "claims.yaml", "two.csv").csv()["prediction"]
    assert list(map(float, printed.stdout.split())) == pytest.approx(list(expected), rel=1e-5)


def test_the_forecast_page(project):
    printed = follow(project, "docs/forecast.md")
    forecast, actual = pd.read_csv("forecast.csv"), pd.read_csv("configs/data/demand_next.csv")["units"]
    held = actual.between(forecast["lower"], forecast["upper"]).mean()
    assert held > 0.8 and f"hold {held:.1%} of these targets" in printed
    assert (forecast["upper"] - forecast["lower"]).groupby(forecast["store"]).mean().idxmax() == "centre"
    assert "over time" in (project.folder / "studies" / "demand" / "report.html").read_text(encoding="utf-8")


def test_the_page_for_your_own_code(project):
    for source in re.findall(r"```python\n(# \w+\.py\n.*?)```", page("docs/own-code.md"), re.DOTALL):
        (project.folder / source.split()[1]).write_text(source)
    printed = follow(project, "docs/own-code.md")
    assert "Imported 20 new trials" in printed and "epoch 3, loss: " in printed
    assert hpo("export", "tune.py").json()["params"]["x"] == pytest.approx(2, abs=0.1)
    assert hpo("status", "tune.yaml", "--format", "json").json()["trials"]["complete"] == 30


def test_the_command_reference_is_up_to_date(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")  # the terminal must make no difference
    subprocess.run([sys.executable, ROOT / "docs" / "make_reference.py", tmp_path / "reference.md"], check=True)
    assert page("docs/reference.md") == page(tmp_path / "reference.md"), "Run: python docs/make_reference.py"


@pytest.mark.parametrize("name", PAGES)
def test_every_relative_link_resolves(name):
    links = re.findall(r"\]\(([^)\s]+)\)", without_code_blocks(page(name)))
    assert [link for link in links if "://" not in link and not resolves(link, name)] == []


def test_every_config_key_is_documented():
    text = page("docs/config.md")
    models = [Config, sections.Data, sections.Cv, sections.Loss, sections.Ensemble, sections.ErrorCosts]
    models += [options for options, _ in (*SAMPLERS.values(), *PRUNERS.values())]
    keys = {key for model in models for key in model.model_fields}
    keys.remove("frame")  # what `run` makes of its argument
    names = {*keys, *SAMPLERS, *PRUNERS, *METRICS, *get_args(sections.LossName)}
    assert {name for name in names if f"`{name}`" not in text} == set()


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in page("README.md").splitlines() if line.endswith("/pytest")]
    assert command in page(".ci/run")
