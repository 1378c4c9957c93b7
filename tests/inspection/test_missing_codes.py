"""Targets that stand for a missing value."""

import numpy as np
import pytest
from support import table


def with_targets(*values, spread=1.0):
    frame = table("positive").assign(y=lambda rows: (rows["y"] * spread).round(2))
    frame.loc[: 30 * len(values) - 1, "y"] = np.repeat(values, 30)
    return frame


@pytest.mark.parametrize(
    ("codes", "spread"), [([-200], 1), ([-200], 300), ([-1], 1), ([999], 1), ([65535], 1), ([-9, -8], 1)]
)
def test_a_code_for_missing_stops_the_run_until_a_key_settles_it(project, codes, spread):
    frame = with_targets(*codes, spread=spread)
    message = project.write(frame).refusal("run")
    assert f"data.missing: {codes}" in message and f"data.not_missing: {codes}" in message
    assert len(project.write(frame, data={"missing": codes}).problem().table) == 300 - 30 * len(codes)
    assert len(project.write(frame, data={"not_missing": codes}).problem().table) == 300


def test_a_code_for_missing_in_the_test_file_is_refused_too(project):
    with_targets(-200).assign(a=0).to_csv("test.csv", index=False)
    assert "code for missing" in project.write(table("positive"), data={"test": "test.csv"}).refusal()


@pytest.mark.parametrize(
    "y",
    [
        with_targets(0, spread=1000)["y"],
        table("positive")["y"].mul(500).clip(upper=999),
        table("regression")["y"].round().clip(lower=-1),
        table("regression")["y"].round(),
    ],
    ids=["a spike at 0", "a cap", "a floor", "whole numbers"],
)
def test_real_extremes_are_no_codes(project, y):
    assert project.write(table().assign(y=y)).hpo("check").status == 0
