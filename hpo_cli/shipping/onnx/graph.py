"""Building an ONNX graph by writing arithmetic. Numbers are doubles throughout."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

ML = "ai.onnx.ml"
_OPSETS = {"": 20, ML: 4}  # the first with operators on strings, and with doubles as keys
_IR_VERSION = 9


def _operator(kind: str) -> Callable[["Value", object], "Value"]:
    return lambda value, other: value.op(kind, other)


@dataclass(frozen=True, eq=False)
class Value:
    graph: "Graph"
    name: str

    def op(self, kind: str, *others: object, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    __add__ = _operator("Add")
    __sub__ = _operator("Sub")
    __matmul__ = _operator("MatMul")
    __mul__ = _operator("Mul")
    __truediv__ = _operator("Div")

    def cast(self, kind: int = TensorProto.DOUBLE) -> "Value":
        return self.op("Cast", to=kind)

    def columns(self, positions: Iterable[int]) -> "Value":
        return self.op("Gather", np.array(list(positions), np.int64), axis=1)

    def unless(self, condition: "Value", other: object) -> "Value":
        return condition.op("Where", other, self)

    def filled(self, other: object) -> "Value":
        return self.unless(self.op("IsNaN"), other)

    def looked_up(self, keys: np.ndarray, values: np.ndarray, default: object) -> "Value":
        tensors = {"keys": keys, "values": values, "default": np.array([default], values.dtype)}
        attributes = {f"{name}_tensor": numpy_helper.from_array(array) for name, array in tensors.items()}
        return self.op("LabelEncoder", domain=ML, **attributes)


class Graph:
    def __init__(self, taken: Sequence[str]) -> None:
        """Starts an empty graph, whose own values will avoid the names in `taken`."""
        self._names = (name for number in itertools.count() if (name := f"hpo/{number}") not in taken)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, kind: int) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["N", 1]))
        return Value(self, name)

    def output(self, name: str, value: Value, kind: int, *widths: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, ["N", *widths]))

    def op(self, kind: str, *inputs: object, outputs: int = 1, **attributes: Any) -> Value:
        """Adds an operator, and gives its first output. An input is a value, an array, a text or a number."""
        names = list(itertools.islice(self._names, outputs))
        self._nodes.append(helper.make_node(kind, [self._name_of(given) for given in inputs], names, **attributes))
        return Value(self, names[0])

    def beside(self, parts: Sequence[Value]) -> Value:
        return self.op("Concat", *parts, axis=1)

    def _name_of(self, given: object) -> str:
        if isinstance(given, Value):
            return given.name
        array = (
            given
            if isinstance(given, np.ndarray)
            else np.array(given, object if isinstance(given, str) else np.float64)
        )
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return str(self._constants[-1].name)

    def model(self, notes: dict[str, str]) -> ModelProto:
        graph = helper.make_graph(self._nodes, "hpo", self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="hpo")
        helper.set_model_props(model, notes)
        return model
