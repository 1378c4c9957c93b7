"""A model for a table of shops, makers or people, which cannot know whether new rows will be of the same ones."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hpo_cli.arrays import Flags, Floats, Inputs, Ints
from hpo_cli.data.keys import group_keys
from hpo_cli.data.schema import Schema
from hpo_cli.evaluation.combining import DEFAULT_COMBINER
from hpo_cli.metrics import Thresholds
from hpo_cli.model.explaining import Explanation
from hpo_cli.model.predictor import Model


class ModelByGroup(Model):
    """Routes rows of a group that was trained on to the model `seen`, and all others to the model `new`.

    Each of the two reads some of the columns. This model's members, threshold and background are those of `new`, which
    the verdict speaks of first."""

    def __init__(self, schema: Schema, group: str, keys: Sequence[float], new: Model, seen: Model) -> None:
        super().__init__(schema, new.threshold, [], DEFAULT_COMBINER, new.background)
        self.group = group
        self.keys = np.array(keys, np.float64)
        self.new = new
        self.seen = seen
        self.members = new.members

    def __reduce__(self) -> tuple[object, ...]:
        return ModelByGroup, (self.schema, self.group, self.keys, self.new, self.seen)

    @property
    def parts(self) -> list[Model]:
        return [self.new, self.seen]

    def is_seen(self, rows: Inputs) -> Flags:
        return np.isin(group_keys(rows, self.schema, self.group), self.keys)

    def thresholds_for(self, rows: Inputs) -> Thresholds:
        if self.new.threshold == self.seen.threshold:
            return self.threshold
        thresholds: Floats = np.array([self.new.threshold, self.seen.threshold])[self.is_seen(rows).astype(np.int64)]
        return thresholds

    def positions_of(self, part: Model) -> list[int]:
        """Gives the positions of a part's features among this model's features."""
        return self.schema.positions(self.schema.only(part.schema.names))

    def _routed(self, rows: Inputs) -> Iterator[tuple[Model, Ints, Inputs]]:
        """Yields each part that has rows to predict, with those rows' places and the inputs that the part reads."""
        is_seen = self.is_seen(rows)
        for part, places in ((self.new, np.flatnonzero(~is_seen)), (self.seen, np.flatnonzero(is_seen))):
            if len(places):
                matrix = rows.matrix[places][:, self.positions_of(part)]
                exposure = None if rows.exposure is None else rows.exposure[places]
                yield (
                    part,
                    places,
                    Inputs(matrix, exposure, {name: rows.texts[name][places] for name in part.schema.texts}),
                )

    def _gathered(
        self, rows: Inputs, shape: tuple[int, ...], answer: Callable[[Model, Ints, Inputs], Floats]
    ) -> Floats:
        answers = np.zeros((len(rows.matrix), *shape))
        for part, places, inputs in self._routed(rows):
            answers[places] = answer(part, places, inputs)
        return answers

    def predict_inputs(self, rows: Inputs) -> Floats:
        shape = (len(self.classes),) if len(self.classes) > 2 else ()
        return self._gathered(rows, shape, lambda part, _, own: part.predict_inputs(own))

    def interval_ends(self, predictions: Floats, rows: Inputs, level: float) -> tuple[Floats, Floats]:
        def ends(part: Model, places: Ints, own: Inputs) -> Floats:
            intervals = part.background.intervals
            if intervals is None or intervals.levels[-1] < level:  # those for new groups are wider, and hold too
                matrix = rows.matrix[places][:, self.positions_of(self.new)]
                return np.column_stack(self.new.interval_ends(predictions[places], Inputs(matrix, own.exposure), level))
            return np.column_stack(part.interval_ends(predictions[places], own, level))

        lower, upper = self._gathered(rows, (2,), ends).T
        return lower, upper

    def explanation(self, rows: Inputs, predictions: Floats) -> Explanation:
        whole = Explanation(np.zeros(len(predictions)), np.zeros((len(predictions), len(self.schema.columns))))
        for part, places, inputs in self._routed(rows):
            of_part = part.explanation(inputs, predictions[places])
            whole.baseline[places] = of_part.baseline
            columns = [self.schema.names.index(name) for name in part.schema.names]
            whole.effects[places[:, None], columns] = of_part.effects
        return whole
