"""Which class is the positive one."""

import numpy as np
import pytest
from support import table


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), ("No", "Yes"), ("n", "y")])
def test_the_label_that_says_yes_is_positive_however_common(project, labels):
    frame = table().assign(y=lambda rows: np.where(rows["a"] > -1, labels[1], labels[0]))
    assert project.write(frame).problem().table.schema.target.classes[1] == str(labels[1])
    assert "the rarer" not in project.hpo("check").out


def test_a_tie_is_not_called_the_rarer(project):
    assert "rarer" not in project.write(table().assign(y=["cat", "dog"] * 150)).hpo("check").out
