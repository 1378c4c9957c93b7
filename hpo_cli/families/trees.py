"""A model as plain trees, in the terms of ONNX's tree ensembles."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hpo_cli.families.links import Link


class Node(NamedTuple):
    tree: int
    number: int  # within its tree, from the root's 0
    mode: Literal["BRANCH_LEQ", "BRANCH_EQ", "LEAF"] = "LEAF"
    feature: int = 0
    value: float = 0.0
    if_true: int = 0
    if_false: int = 0
    is_true_if_missing: bool = False


@dataclass(frozen=True)
class Trees:
    """A model's nodes and leaves. The raw score of each output is the sum of its leaves' values."""

    link: Link
    outputs: int
    nodes: list[Node] = field(default_factory=list)
    leaves: list[tuple[int, int, int, float]] = field(default_factory=list)  # tree, node, output and value
    sees_singles: bool = False  # whether features are rounded to 32 bits first
