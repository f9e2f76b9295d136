from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from made_up import arrays

from whyso.core.crew import ALONE
from whyso.learners.losses import loss_for
from whyso.learners.rows import Rows
from whyso.learners.trees.boosting import BoostingPlan, boost
from whyso.learners.trees.growing import Growth
from whyso.learners.trees.parallel.boosting import boost_parts


@pytest.mark.parametrize(
    ("n", "n_classes", "n_holders", "growth", "column_share"),
    [
        (9000, 2, 3, Growth(31, min_leaf_rows=20), 1.0),
        (9000, 3, 2, Growth(64, min_leaf_rows=2, columns_a_split=3, random_cuts=True, l2=2), 1.0),
        (9000, 0, 9, Growth(20, max_depth=4, depth_wise=True, l1=1), 0.7),
        (300, 2, 4, Growth(100, directions=[1, 0, 0, 0, 0, 0, 0]), 1.0),
        (230_000, 2, 2, Growth(15, min_leaf_rows=20), 1.0),
    ],
)
def test_holders_of_parts_grow_the_trees_of_one_machine(
    n, n_classes, n_holders, growth, column_share
):
    X, y = arrays(n, n_classes, missing=0.05)
    X = np.column_stack([X, (np.nan_to_num(X[:, 0]) * 97 // 1) % 400])
    rows, is_category = Rows(X, y.astype(float)), np.arange(7) >= 5
    given = loss_for(n_classes), BoostingPlan(growth, 6, column_share=column_share), is_category
    cuts = [0, 7, 7, n // 3, n - 100, n]
    parts = [partial(rows.take, slice(*ends)) for ends in pairwise(cuts)]
    whole = boost(rows, *given, seed=3).answer.to_arrays()
    found = boost_parts(parts, *given, ALONE, seed=3, n_holders=n_holders).answer.to_arrays()
    # A number's mean is summed in another order.
    np.testing.assert_allclose(
        found.pop("baseline"), whole.pop("baseline"), rtol=1e-12 * (not n_classes)
    )
    np.testing.assert_equal(found, whole)
