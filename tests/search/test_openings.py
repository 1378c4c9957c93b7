"""The first trials of the default search."""

import lightgbm as lgb
from support import floats, ints, table


def test_the_untuned_default_is_an_opening_and_all_stay_in_the_users_space(project):
    defaults = lgb.LGBMClassifier().get_params()
    first = project.write(table(rows=1000), n_trials=3, companions=False).search()[2]["params"]
    assert (first["learning_rate"], first["num_leaves"]) == (defaults["learning_rate"], defaults["num_leaves"])
    own = project.write(space={"eta": floats(0.3, 0.4), "num_leaves": ints(3, 9, step=3)}, n_trials=12).search(
        name="own"
    )
    assert all(0.3 <= each["params"]["eta"] <= 0.4 and each["params"]["num_leaves"] in (3, 6, 9) for each in own)
