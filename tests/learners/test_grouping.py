import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture

from whyso.learners.grouping.choosing import distances, silhouette, try_sizes
from whyso.learners.grouping.kmeans import best_start, kmeans
from whyso.learners.grouping.mixture import fit_mixture
from whyso.learners.losses import probabilities


@pytest.mark.parametrize("seed", range(4))
def test_lloyd_equals_scikit_learn_and_never_gets_worse(seed):
    Z = make_blobs(3000, 4, centers=6, cluster_std=4, random_state=seed)[0]
    ours, theirs = kmeans(Z, Z[:5], steps=True), KMeans(5, init=Z[:5], tol=0).fit(Z)
    assert ours.answer == pytest.approx(theirs.cluster_centers_)
    assert ours.stats["inertia"] == pytest.approx(theirs.inertia_)
    assert (np.diff([step["loss"] for step in ours.steps]) <= 1e-9).all()
    best = KMeans(5, n_init=10, random_state=0).fit(Z).inertia_
    assert kmeans(Z, best_start(Z, 5, 0)).stats["inertia"] < 1.005 * best
    groups = ours.stats["groups"]
    assert silhouette(distances(Z), groups) == pytest.approx(silhouette_score(Z, groups))


@pytest.mark.parametrize("full", [True, False])
def test_em_equals_scikit_learn(full):
    Z, groups = make_blobs(5000, 3, centers=3, cluster_std=[1, 2, 3], random_state=1)
    Z = Z @ np.triu(np.ones((3, 3)))
    ours = fit_mixture(Z, groups, np.full(3, 1e-6), full=full, tolerance=1e-12, steps=True)
    settings = {"covariance_type": "full" if full else "diag", "tol": 1e-12, "max_iter": 500}
    theirs = GaussianMixture(
        3, means_init=ours.steps[0]["centres"], random_state=0, **settings
    ).fit(Z)
    assert ours.stats["bic"] == pytest.approx(theirs.bic(Z))
    assert probabilities(ours.answer.form().raw(Z)) == pytest.approx(
        theirs.predict_proba(Z), abs=1e-3
    )
    assert (np.diff([step["loss"] for step in ours.steps]) <= 1e-9).all()


@pytest.mark.parametrize("method", ["kmeans", "mixture"])
@pytest.mark.parametrize("k", [2, 4, 7])
def test_the_planted_number_of_groups_is_chosen(method, k):
    assert try_sizes(make_blobs(900, 8, centers=k, random_state=k)[0], method, 0)[0].k == k
