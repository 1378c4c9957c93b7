import json
import math
import re

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, hpo, table

from hpo_cli.config.address import parse_address
from hpo_cli.config.config import Config
from hpo_cli.config.document import parse_assignment
from hpo_cli.config.load import load_config
from hpo_cli.config.sections import Data
from hpo_cli.errors import InputError
from hpo_cli.space.syntax import inline

DATA = "data: {path: train.csv, target: y}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DATA + "n_trails: 5", r"c.yaml:2: n_trails: .*Did you mean 'n_trials'"),
        (DATA + "n_trials: 0", r"c.yaml:2: n_trials: .*greater than or equal to 1, not 0"),
        (DATA + "n_trials: true", r"c.yaml:2: n_trials: .*whole number"),
        (DATA + "seed: 1\nseed: 2", r"c.yaml:3: seed is given twice, here and on line 2"),
        (DATA + "cv:\n  folds: 1", r"c.yaml:3: cv.folds"),
        (DATA + "cv:\n\tfolds: 3", r"c.yaml:3: this line has a tab"),
        (DATA + "cv: {gap: 3}", r"cv.gap: this needs time"),
        (DATA + "cv: {group: a, fold: b}", r"cannot go with group"),
        (DATA + "cv: {time: a, shuffle: true}", r"cv.shuffle: this cannot go with time"),
        (DATA + "sampler:\n  name: tpe\n  popsize: 9", r"c.yaml:4: sampler.popsize: there is no such key"),
        (DATA + "sampler: tpee", r"sampler: .*Did you mean 'tpe'"),
        (DATA + "pruner: threshold", r"a bound is needed"),
        (DATA + "pruner: {name: asha, by: folds, min_resource: 9}", r"pruner.min_resource: there are only 5 folds"),
        (DATA + "metric: rmse\ntask: binary", r"c.yaml:2: metric: rmse does not fit a binary task"),
        (DATA + "loss: quantile", r"loss.alpha: a quantile between 0 and 1"),
        (DATA + "timeout: soon", r"timeout: 'soon' is not a duration"),
        (DATA + "name: ../x", r"name: .*no slash"),
        (DATA + "monotone: {colour: 1}", r"monotone.colour: only numbers"),
        (DATA + "space: {num_leaves: 4}", r"space.num_leaves: this is not a model family"),
        (DATA + "storage: sqlite:///${HPO_NOT_SET}", r"HPO_NOT_SET is not set"),
        (DATA + "enqueue: [{num_leaves: 9999}]", r"enqueue.0.num_leaves: 9999 is outside the space"),
        ("data: {path: train.csv}", r"data.target: name the column"),
        ("data: {path: train.csv, target: colur}", r"data.target: .*Did you mean 'colour'"),
        ("data: {path: nowhere.csv, target: y}", r"data.path: There is no file .*nowhere.csv"),
        ("data: {path: train.csv, target: y, positive: maybe}", r"data.positive: 'y' has no class 'maybe'"),
        ("data: {path: train.csv, target: y, test: train.csv}", r"data.test: these are the training rows"),
        ("seed: 1", r"c.yaml:1: data: this is required"),
        ("", r"c.yaml:1: a config is a mapping"),
        ("data: {path: [", r"not valid YAML"),
        ("a: " + "[" * 5000, r"nested more than 20"),
        ("a: &a [*a]", r"nested more than 20"),
        ("#" * 300_000, r"over 256 KB"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)), r"aliases"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_config_is_refused_with_its_place_and_nothing_is_written(project, text, expected):
    project.write().config.write_text(text)
    assert re.search(expected, project.refusal("run"))
    assert not (project.folder / "studies").exists()


def test_a_storage_password_is_not_repeated(project):
    assert "hunter2" not in project.write().refusal("check", "--storage", "mysql://me:hunter2@host/db")


@pytest.mark.parametrize(
    ("text", "value"),
    [("1e-8", 1e-8), ("1.0e8", 1e8), ("no", "no"), ("010", "010"), ("1:30", "1:30"), ("TRUE", True), ("'1'", "1")],
)
def test_scalars_follow_yaml_1_2(text, value):
    assert repr(parse_assignment(f"key={text}")[1]) == repr(value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_people_type_it(project, monkeypatch, encoding):
    monkeypatch.setenv("HOME", str(project.folder))
    (project.folder / "my données").mkdir()
    table().to_csv(project.folder / "my données" / "t 1.csv", index=False)
    lines = ["data: {path: ~/my données/t 1.csv, target: ' Y', positive: no}", "sampler: CMA-ES", "pruner: ASHA"]
    project.config.write_bytes("\r\n".join([*lines, "timeout: 1h 10m", "metric: AUC", "cv:"]).encode(encoding))
    objective = project.objective()
    assert (objective.config.sampler.name, objective.config.pruner.name, objective.config.timeout) == (
        "cmaes",
        "asha",
        4200,
    )
    assert objective.problem.table.schema.target.classes == ("yes", "no")


def test_no_break_spaces_may_space_a_config(project):
    project.write().config.write_bytes((DATA + "cv:\n  folds: 3").replace(" ", "\u00a0").encode())
    assert project.objective().config.cv.folds == 3


def test_paths_start_from_the_config_and_overrides_are_located(project, monkeypatch):
    project.write(sampler="tpe")
    monkeypatch.chdir("/")
    config = load_config(project.config, {"sampler.n_startup_trials": 3, "cv.folds": 4}).config
    assert (config.folder, config.sampler.n_startup_trials, config.cv.folds) == (project.study_folder, 3, 4)
    assert "as overridden: cv.folds" in project.refusal("check", "--set", "cv.folds=one")


def test_the_json_schema_accepts_the_examples_and_rejects_mistakes():
    validator = jsonschema.Draft202012Validator(hpo("schema").json())
    for path in (ROOT / "configs").glob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    for mistake in ({"n_trails": 3}, {"sampler": "tpee"}, {"space": {"lightgbm": {"eta": {"min": 1}}}}):
        assert not validator.is_valid({"data": {"builtin": "iris"}} | mistake)


scalars = st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.floats() | st.text(max_size=8)
words = st.sampled_from(["name", "path", "target", "folds", "time", "gap", "alpha", "upper", "tpe", "asha", "9e99d"])
anything = st.recursive(
    scalars | words, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner), max_leaves=6
)


@given(
    st.dictionaries(st.sampled_from(list(Config.model_fields)), anything, max_size=2),
    st.dictionaries(st.sampled_from(list(Data.model_fields)), anything, max_size=1),
)
def test_any_mapping_is_a_config_or_a_located_error(keys, data):
    try:
        config = load_config({"data": {"builtin": "iris"} | data} | keys).config
    except InputError as error:
        assert re.match(r"config: \w+", str(error))
    else:
        assert config.trial_budget or math.isfinite(config.timeout)


plain = st.booleans() | st.integers(-(10**9), 10**9) | st.floats(allow_nan=False, allow_infinity=False) | st.text()


@given(st.recursive(plain, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner), max_leaves=6))
def test_what_hpo_writes_as_yaml_reads_back_the_same(value):
    assert json.dumps(parse_assignment(f"key={inline(value)}")[1]) == json.dumps(value)


@pytest.mark.parametrize(
    ("given", "url", "password"),
    [
        ("postgresql://me:${WORD}@host/db", "postgresql://me@host/db", "a%40/b"),
        ("postgres://me:a%40b@host:1/db?sslmode=require", "postgresql://me@host:1/db?sslmode=require", "a@b"),
        ("postgresql://me:a@/b@host/db", "postgresql://me@host/db", "a@/b"),
        ("postgresql://${BOTH}@host/db", "postgresql://me@host/db", "word"),
        ("postgresql://host:1/db?password=a@b&user=c@d", "postgresql://host:1/db?user=c@d", "a@b"),
    ],
)
def test_a_password_is_held_apart_however_it_is_given(monkeypatch, given, url, password):
    monkeypatch.setenv("WORD", "a%40/b")
    monkeypatch.setenv("BOTH", "me:word")
    address = parse_address(given, None, ())
    assert (address.url, address.password) == (url, password)
