import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from noctule.driving.drivers.tree_fit import LEAF, fit_tree


def answer(nodes, row):
    column, value, *children = nodes[0]
    while column != LEAF:
        column, value, *children = nodes[children[int(row[column] > value)]]
    return value


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("spread", [5, 30_000])
def test_it_is_the_tree_that_scikit_learn_grows(seed, spread):
    rng = np.random.default_rng(seed)
    inputs = rng.integers(-spread, spread, (6000, 5), np.int32)
    labels = (inputs @ rng.normal(size=(5, 6)) + spread * rng.normal(size=(6000, 6))).argmax(axis=1)
    theirs = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=40, random_state=0)
    theirs.fit(inputs[:5000], labels[:5000])
    ours = fit_tree(inputs[:5000], labels[:5000], 40)
    assert len(ours) == theirs.tree_.node_count
    assert [answer(ours, row) for row in inputs] == theirs.predict(inputs).tolist()


@pytest.mark.parametrize(("inputs", "labels"), [([1, 2, 3], [2, 2, 2]), ([7, 7, 7], [0, 2, 2]), ([1], [2])])
def test_rows_that_no_split_would_sort_make_one_leaf(inputs, labels):
    assert fit_tree(np.array(inputs, np.int32)[:, None], np.array(labels), 8).tolist() == [[LEAF, 2, LEAF, LEAF]]
