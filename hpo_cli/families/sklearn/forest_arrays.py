"""A fitted forest as plain arrays, so that it loads and predicts under any version of scikit-learn, or none."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints, finite_singles
from hpo_cli.families.trees import Node, Trees

_PATHS_AT_ONCE = 1 << 16  # rows times trees, few enough to stay in the processor's cache


@dataclass(frozen=True)
class Forest:
    """All trees' nodes, end to end."""

    roots: Ints
    children: Ints  # left and right. For a leaf, -1 and its row of `values`
    feature: Ints
    threshold: Floats
    missing_goes_left: Flags
    values: Floats
    fill: Floats  # for missing values, by feature; empty if the trees take them as they are

    @classmethod
    def of(cls, trees: Sequence[tuple[np.ndarray, Floats]], fill: Floats | None) -> "Forest":
        """Builds a forest from scikit-learn's nodes and values of each tree."""
        nodes = np.concatenate([tree for tree, _ in trees])
        sizes = [len(tree) for tree, _ in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        is_leaf = nodes["left_child"] < 0
        children = np.column_stack([nodes["left_child"], nodes["right_child"]]) + np.repeat(roots, sizes)[:, None]
        children[is_leaf] = np.column_stack([np.full(is_leaf.sum(), -1), np.arange(is_leaf.sum())])
        values = np.concatenate([value[tree_nodes["left_child"] < 0, 0] for tree_nodes, value in trees])
        return cls(
            roots, children.astype(np.int32), nodes["feature"].astype(np.int32), nodes["threshold"].copy(),
            nodes["missing_go_to_left"] == 1, values, np.empty(0) if fill is None else fill,
        )  # fmt: skip

    def dumps(self) -> bytes:
        # Not np.savez, which stamps the time: equal models must have equal checksums.
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
            for name, array in vars(self).items():
                np.save(member := io.BytesIO(), array, allow_pickle=False)
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 1)
        return saved.getvalue()

    @classmethod
    def loads(cls, saved: bytes) -> "Forest":
        with np.load(io.BytesIO(saved), allow_pickle=False) as archive:
            return _from_skops(archive) if "schema.json" in archive else cls(**archive)

    def predict(self, matrix: Floats, exposure: Floats | None) -> Floats:
        rows = finite_singles(matrix)
        if len(self.fill):
            rows = np.where(np.isnan(rows), self.fill.astype(np.float32), rows)
        total = np.zeros((len(rows), self.values.shape[1]))
        step = max(1, _PATHS_AT_ONCE // max(1, len(rows)))
        for start in range(0, len(self.roots), step):
            for leaves in self._leaves(rows, self.roots[start : start + step]):
                total += self.values[leaves]
        mean = total / len(self.roots)
        mean = mean if mean.shape[1] > 2 else mean[:, -1].copy()
        return mean if exposure is None else mean * exposure

    def trees(self) -> Trees:
        values = (self.values if self.values.shape[1] > 2 else self.values[:, -1:]) / len(self.roots)
        model = Trees("identity", values.shape[1], sees_singles=True)
        if_missing = self.missing_goes_left
        if len(self.fill):
            if_missing = self.fill.astype(np.float32)[self.feature.clip(0)] <= self.threshold
        owners = np.searchsorted(self.roots, np.arange(len(self.children)), side="right") - 1
        for at, (tree, (left, right)) in enumerate(zip(owners.tolist(), self.children.tolist(), strict=True)):
            root = int(self.roots[tree])
            if left < 0:
                model.nodes.append(Node(tree, at - root))
                model.leaves.extend((tree, at - root, *pair) for pair in enumerate(values[right].tolist()))
            else:
                test = int(self.feature[at]), float(self.threshold[at]), left - root, right - root, bool(if_missing[at])
                model.nodes.append(Node(tree, at - root, "BRANCH_LEQ", *test))
        return model

    def _leaves(self, rows: Floats, roots: Ints) -> Ints:
        """Gives the leaf that each row reaches, as a row of `values`, by tree and row."""
        at = np.repeat(roots, len(rows))
        cells = rows.ravel()
        children = self.children.ravel()
        moving = np.flatnonzero(children[2 * at] >= 0)
        node = at[moving]
        start = moving % max(1, len(rows)) * rows.shape[1]
        while len(moving):
            value = cells[start + self.feature[node]]
            goes_right = value > self.threshold[node]
            if len(blanks := np.flatnonzero(np.isnan(value))):
                goes_right[blanks] = ~self.missing_goes_left[node[blanks]]
            at[moving] = node = children[2 * node + goes_right]
            if not (goes_on := children[2 * node] >= 0).all():
                moving = moving[goes_on]
                node = node[goes_on]
                start = start[goes_on]
        return children[2 * at + 1].reshape(len(roots), len(rows))


def _from_skops(archive: Any) -> Forest:
    """Reads a forest from a skops archive.

    Formats 1 and 2 saved the whole estimator, whose arrays are members of the archive."""

    def mappings(node: Any) -> Iterator[dict[str, Any]]:
        if isinstance(node, dict):
            yield node
            for child in node.values():
                yield from mappings(child)
        elif isinstance(node, list):
            for child in node:
                yield from mappings(child)

    parts = list(mappings(json.loads(archive["schema.json"])))
    trees = [(archive[part["nodes"]["file"]], archive[part["values"]["file"]]) for part in parts if "nodes" in part]
    return Forest.of(
        trees, next((archive[part["statistics_"]["file"]] for part in parts if "statistics_" in part), None)
    )
