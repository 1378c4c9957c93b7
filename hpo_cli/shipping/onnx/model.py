"""The whole ensemble as a graph, and the check that it predicts as hpo does."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce

import numpy as np
import onnxruntime
from google.protobuf.message import Error as ProtobufError
from onnx import ModelProto, TensorProto, helper, numpy_helper

from hpo_cli.arrays import LARGEST
from hpo_cli.data.schema import Encoder
from hpo_cli.errors import InputError, listing
from hpo_cli.families import family_named
from hpo_cli.families.trees import Trees
from hpo_cli.io.cells import Cells
from hpo_cli.metrics import binary_cut
from hpo_cli.model.by_group import ModelByGroup
from hpo_cli.model.predictor import Model, all_classes
from hpo_cli.model.repeats import GAP, Repeats
from hpo_cli.shipping.onnx.graph import ML, Graph, Value
from hpo_cli.shipping.onnx.inputs import features_of
from hpo_cli.shipping.onnx.transforms import Rows, applied, undone
from hpo_cli.transforms import with_schemas

TOLERANCE = 1e-5
# Older ones compare the subtrees below each test of a category's level, and may never finish loading.
OLDEST_RUNTIME = "1.27"
_NEAR_ZERO = 0.05  # of the typical prediction; a smaller one is held to the error that is allowed there
_WAY_ON = "Nothing was written. Use --format mlflow, which takes any model"
_OUTPUTS = ("prediction", "probabilities")
_MOST_BYTES = 2**31 - 1  # of one protocol buffer


def checked_onnx(model: Model, cells: Cells, encoder: Encoder) -> tuple[bytes, float]:
    """Gives the model as ONNX, and its largest difference from hpo's own predictions on these rows."""
    if _release(onnxruntime.__version__) < _release(OLDEST_RUNTIME):
        raise InputError(f"The export needs a newer onnxruntime. Run: pip install 'onnxruntime>={OLDEST_RUNTIME}'")
    schema = model.schema
    if schema.texts:
        raise InputError(f"ONNX cannot read the free text in {listing(map(repr, schema.texts))}. {_WAY_ON}.")
    if clashes := set(_OUTPUTS) & {*schema.names, schema.exposure}:
        raise InputError(f"The column {clashes.pop()!r} has the name of an output. {_WAY_ON}, or rename it.")
    expected = model.predict_inputs(encoder.inputs(cells))
    feeds = feeds_of(cells, encoder)
    saved = _serialized(model, {name: set(feed.ravel()) for name, feed in feeds.items() if feed.dtype == object})
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    onnxruntime.disable_telemetry_events()
    answers = onnxruntime.InferenceSession(saved, options, providers=["CPUExecutionProvider"]).run(None, feeds)
    if model.classes:
        errors = np.abs(answers[1] - all_classes(expected)).max(axis=1)
    else:
        errors = np.abs(answers[0] - expected) / np.maximum(np.abs(expected), _NEAR_ZERO * np.abs(expected).mean() or 1)
    if not (errors <= TOLERANCE).all():
        row = int(np.argmin(errors <= TOLERANCE))
        raise InputError(
            f"As ONNX, the model would differ from hpo predict by {errors[row]:.2g} on row {cells.rows[row]} of "
            f"{cells.source}. {_WAY_ON}."
        )
    return saved, float(errors.max())


def feeds_of(cells: Cells, encoder: Encoder) -> dict[str, np.ndarray]:
    """Gives the rows as the graph's inputs, by name."""
    reader = encoder.reader(cells)
    schema = encoder.schema
    feeds = dict[str, np.ndarray]()
    for column in schema.columns:
        name = cells.find(column.name)
        if column.kind == "category":
            words = reader.words(name)
            feeds[column.name] = np.array(words.distinct.to_pylist(), object)[words.index]
        elif column.kind == "date":
            seconds = reader.read(column, name)
            instants = np.round(np.nan_to_num(seconds) * 1e6).astype("datetime64[us]").astype(str)
            feeds[column.name] = np.where(np.isnan(seconds), "", instants).astype(object)
        else:
            feeds[column.name] = reader.read(column, name)
    if schema.exposure is not None:
        feeds[schema.exposure] = reader.numbers(cells.find(schema.exposure))
    return {name: values[:, None] for name, values in feeds.items()}


def _release(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]


def _serialized(model: Model, spellings: Mapping[str, set[str]]) -> bytes:
    # Past the limit, protobuf may fail in copying a part or in measuring one, with an error that names no cause.
    with suppress(ProtobufError):
        saved: bytes = _graph_of(model, spellings).SerializeToString()
        if len(saved) <= _MOST_BYTES:
            return saved
    raise InputError(f"The model would be over ONNX's limit of 2 GB. {_WAY_ON}.")


def _graph_of(model: Model, spellings: Mapping[str, set[str]]) -> ModelProto:
    schema = model.schema
    features = list[Value]()
    graph = Graph([*schema.names, schema.exposure or ""])
    for column in schema.columns:
        features += features_of(graph, column, schema.missing, sorted(spellings.get(column.name, ())))
    exposure = (
        None if schema.exposure is None else graph.input(schema.exposure, TensorProto.DOUBLE) * schema.exposure_scale
    )
    rows = Rows(features, exposure)
    _add_outputs(graph, model, rows, _whole_prediction(model, rows))
    notes = {"target": schema.target.name, "classes": model.classes or None, "threshold": model.threshold}
    return graph.model({key: json.dumps(note, ensure_ascii=False) for key, note in notes.items() if note is not None})


def _whole_prediction(model: Model, given: Rows) -> Value:
    if isinstance(model, ModelByGroup):
        new, seen = (
            _whole_prediction(part, replace(given, features=[given.features[at] for at in model.positions_of(part)]))
            for part in model.parts
        )
        return new.unless(_is_seen(model, given), seen)
    average = reduce(Value.__add__, _shares_of_members(model, given))
    return average if model.repeats is None else _with_repeats(model.repeats, given.features, average)


def _is_seen(model: ModelByGroup, given: Rows) -> Value:
    key = given.features[model.schema.features.index(model.group)]
    return key.looked_up(model.keys, np.ones(len(model.keys)), 0).op("Greater", 0)


def _with_repeats(repeats: Repeats, features: list[Value], average: Value) -> Value:
    pairs = zip(repeats.key.positions, repeats.key.factors, strict=True)
    key = reduce(Value.__add__, ((features[at] * factor).filled(GAP * (at + 1)) for at, factor in pairs))
    keys, shares, added = repeats.arrays
    place = key.looked_up(keys[:-1], np.arange(len(keys) - 1), len(keys) - 1).op("Reshape", np.array([-1]))
    return average * key.graph.op("Gather", 1 - shares, place) + key.graph.op("Gather", added, place)


def _shares_of_members(model: Model, given: Rows) -> Iterator[Value]:
    for transforms, seeds in model.trials:
        rows = given
        try:
            for _, transform, schema in with_schemas(transforms, model.schema):
                rows = applied(transform, rows, schema)
            forests = [family_named(loaded.member.family).trees(loaded.saved) for loaded in seeds]
        except InputError as error:
            way_on = "or export one trial's model from hpo fit, or search without that"
            raise InputError(
                f"The model needs trial {seeds[0].member.trial}, and {error}. {_WAY_ON}, {way_on}."
            ) from None
        for loaded, trees in zip(seeds, forests, strict=True):
            prediction = _predicted(trees, rows)
            for transform in reversed([*transforms.values()]):
                prediction = undone(transform, prediction)
            yield prediction * loaded.member.share


def _predicted(trees: Trees, rows: Rows) -> Value:
    matrix = rows.matrix
    if trees.sees_singles:
        matrix = matrix.op("Clip", -LARGEST, LARGEST).cast(TensorProto.FLOAT).cast().unless(matrix.op("IsNaN"), np.nan)
    tree, number, mode, feature, cut, if_true, if_false, if_missing = zip(*trees.nodes, strict=True)
    leaf_tree, leaf, output, value = zip(*trees.leaves, strict=True)
    raw = matrix.op(
        "TreeEnsembleRegressor",
        domain=ML,
        n_targets=trees.outputs,
        nodes_treeids=tree,
        nodes_nodeids=number,
        nodes_modes=mode,
        nodes_featureids=feature,
        nodes_values_as_tensor=numpy_helper.from_array(np.array(cut, float)),
        nodes_truenodeids=if_true,
        nodes_falsenodeids=if_false,
        nodes_missing_value_tracks_true=list(map(int, if_missing)),
        target_treeids=leaf_tree,
        target_nodeids=leaf,
        target_ids=output,
        target_weights_as_tensor=numpy_helper.from_array(np.array(value, float)),
    ).cast()
    raw = raw if rows.start is None else raw + rows.start
    if trees.link == "sqrt":
        raw = raw * raw.op("Abs")
    elif trees.link != "identity":
        raw = raw.op({"log": "Exp", "logit": "Sigmoid", "softmax": "Softmax"}[trees.link])
    return raw if rows.exposure is None else raw * rows.exposure


def _codes(model: Model, given: Rows, probabilities: Value) -> Value:
    if isinstance(model, ModelByGroup):
        new, seen = (_codes(part, given, probabilities) for part in model.parts)
        return new.unless(_is_seen(model, given), seen)
    if model.schema.target.task == "binary":
        return probabilities.op("Greater", binary_cut(model.threshold)).cast(TensorProto.INT64)
    multiples = probabilities if model.threshold is None else probabilities / np.array(model.threshold)
    return multiples.op("ArgMax", axis=1)


def _add_outputs(graph: Graph, model: Model, given: Rows, values: Value) -> None:
    flat = np.array([-1])
    if not model.classes:
        graph.output("prediction", values.op("Reshape", flat), TensorProto.DOUBLE)
        return
    codes = _codes(model, given, values)
    if model.schema.target.task == "binary":
        values = graph.beside([graph.op("Sub", 1, values), values])
    labels = np.array(model.classes, object if isinstance(model.classes[0], str) else None)
    graph.output(
        "prediction",
        graph.op("Gather", labels, codes.op("Reshape", flat)),
        helper.np_dtype_to_tensor_dtype(labels.dtype),
    )
    graph.output("probabilities", values, TensorProto.DOUBLE, len(labels))
