import numpy as np
import pandas as pd
from support import hpo, table

from hpo_cli.commands.plan import read_objective
from hpo_cli.config.load import load_config
from hpo_cli.study.identity import identity_of


def troubled_table(seed=0):
    frame = table(rows=600, seed=seed)
    return frame.assign(
        row=np.arange(600) + 1,
        constant="same",
        refund=np.where(frame["y"] == "yes", 10 + frame["b"].abs(), 0),
        day=pd.date_range("2024-01-01", periods=600),
        customer_id=np.arange(600) % 50,
        **{"no: #1": frame["b"] ** 2},
    )


def test_init_check_and_run_point_out_what_would_mislead(project):
    project.write(troubled_table(), n_trials=1)
    for done in (hpo("init", "train.csv", "--target", "y"), project.hpo("check"), project.run()):
        said = " ".join(done.err.split())
        assert "'refund' alone gives the target away" in said and said.count("'refund'") == 1
        assert "'row'" in said
        assert "'constant'" in said


def test_an_ordinary_table_gets_no_warning_and_rare_classes_do(project):
    assert project.write(table("regression", 2000)).objective().findings == []
    frame = table("multiclass")
    frame.loc[:5, "y"] = "odd"
    frame.loc[0, "colour"] = "Red"
    warnings = project.write(frame).hpo("check").err
    assert "'odd' (6)" in warnings
    assert "has both 'Red' and 'red'" in warnings


def test_init_writes_a_config_that_equals_the_built_in_one(project):
    project.write(troubled_table())
    assert hpo("init", "train.csv", "--target", "Y", "-o", "sub/new.yaml").status == 0
    written, automatic = read_objective(load_config("sub/new.yaml").config, []), project.objective()
    assert (written.space, written.problem.choices) == (automatic.space, automatic.problem.choices)
    assert identity_of(written.problem) == identity_of(automatic.problem)
    assert (project.folder / "sub" / "hpo.schema.json").exists()
    before = project.config.read_text()
    assert hpo("init", "train.csv", "--target", "y", "-o", "c.yaml").status == 2
    assert project.config.read_text() == before


def test_init_keeps_the_data_keys_that_it_is_given(project):
    troubled_table().to_csv("t.csv", index=False, sep=";", decimal=",")
    troubled_table(seed=1)[:99].to_csv("later.csv", index=False, sep=";", decimal=",")
    keys = ("drop=refund", "positive=no", "test=later.csv", "decimal=,")
    done = hpo("init", "t.csv", "--target", "y", "-o", "sub/t.yaml", *(f"--set=data.{key}" for key in keys))
    assert done.status == 0, done.err
    objective = read_objective(load_config("sub/t.yaml").config, [])
    assert (objective.config.data.drop, objective.config.data.positive) == (("refund",), "no")
    assert len(objective.problem.test) == 99
