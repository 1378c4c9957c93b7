"""Leaving libraries out does not break the user's code."""

from support import hpo_process


def test_an_own_metric_may_use_lightgbms_estimators(project):
    # Not in the first call, which is hpo's check of the metric, and comes before its own import of LightGBM.
    (project.folder / "own.py").write_text(
        "calls = []\n"
        "def gap(y_true, y_pred):\n"
        "    if calls:\n"
        "        import lightgbm\n"
        "        lightgbm.LGBMRegressor()\n"
        "    calls.append(1)\n"
        "    return abs(y_true - y_pred).mean()"
    )
    project.write(space={"n_estimators": 5}, metric="own.py:gap", direction="minimize", n_trials=1)
    done = hpo_process("run", "c.yaml")
    assert done.status == 0, done.err
    assert project.states() == ["complete"]
