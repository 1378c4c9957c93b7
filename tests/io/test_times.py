"""Times of day, durations and zones."""

import numpy as np
import pandas as pd
import pytest
from support import table

import hpo_cli

SECONDS = np.random.default_rng(0).integers(24 * 60, size=300) * 60
CLOCK = pd.to_datetime(SECONDS, unit="s")


@pytest.mark.parametrize(
    "written",
    [
        *map(CLOCK.strftime, ["%H:%M", "%H:%M:%S", "%I:%M %p", "%H.%M.%S", "%Hh%M", "%Hh %Mm", "PT%HH%MM", "%H:%MZ"]),
        (CLOCK + pd.Timedelta("1h")).strftime("%H:%M+01:00"),
        pd.Series(SECONDS // 60).astype(str) + " min",
        pd.to_timedelta(SECONDS, unit="s"),
    ],
    ids=lambda written: str(written[0]),
)
def test_times_of_day_and_durations_are_seconds(project, written):
    matrix = project.write(table().assign(at=written), data={"drop": ["a", "b", "colour"]}).problem().table.matrix
    np.testing.assert_array_equal(matrix[:, 0], SECONDS)


def model_of(project, frame):
    project.write(frame, n_trials=1, cv={"shuffle": True})
    frame.to_parquet("train.parquet")
    project.run("--set", "data.path=train.parquet")
    return hpo_cli.load_model(project.study_folder / "model")


def test_a_duration_is_the_same_in_any_unit(project):
    frame = pd.DataFrame({"took": pd.to_timedelta(SECONDS, unit="s").as_unit("ns"), "y": SECONDS / 100})
    model = model_of(project, frame)
    assert np.corrcoef(model.predict(frame), SECONDS)[0, 1] > 0.99
    for other in (frame["took"].dt.as_unit("us"), frame["took"].dt.as_unit("s"), frame["took"].astype(str)):
        np.testing.assert_array_equal(model.predict(frame.assign(took=other)), model.predict(frame))
    with pytest.raises(hpo_cli.InputError, match="is not a time"):
        model.predict(frame.assign(took=SECONDS))


def test_one_instant_is_one_value_in_any_zone(project):
    at = pd.Series(pd.date_range("2024-03-01", periods=300, freq="h", tz="UTC"))
    frame = pd.DataFrame({"at": at.dt.strftime("%Y-%m-%dT%H:%M:%SZ"), "y": at.dt.hour * 1.0})
    model, west = model_of(project, frame), at.dt.tz_convert("America/Los_Angeles")
    for other in (at, west, west.astype(str), west.dt.strftime("%Y-%m-%d %H:%M %Z")):
        np.testing.assert_array_equal(model.predict(frame.assign(at=other)), model.predict(frame))
    assert np.abs(model.predict(frame) - frame["y"]).mean() < 1


def test_times_with_and_without_a_zone_are_not_mixed(project):
    at = pd.Series(pd.date_range("2024-03-01", periods=300, freq="h"))
    with pytest.raises(hpo_cli.InputError, match="has a zone, and the training rows had none"):
        model_of(project, table().assign(at=at)).predict(table().assign(at=at.dt.tz_localize("Asia/Tokyo")))
    mixed = at.astype(str) + np.where(at.index % 2, "+09:00", "")
    assert "has no zone" in project.write(table().assign(at=mixed), name="other").refusal()
