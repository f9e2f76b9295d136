import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from whyso.learners.intervals import Resamples, wilson
from whyso.learners.losses import Loss, loss_for, probabilities
from whyso.learners.metrics import auc, headline


@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    y, raw = random.integers(3, size=200), random.normal(size=(200, 3)).round(1)
    assert auc(y == 1, raw[:, 0]) == pytest.approx(metrics.roc_auc_score(y == 1, raw[:, 0]))
    shares = probabilities(raw)
    assert headline(loss_for(3), y, raw) == pytest.approx(
        metrics.roc_auc_score(y, shares, multi_class="ovr")
    )
    assert loss_for(3).mean(y, raw) == pytest.approx(metrics.log_loss(y, shares))
    assert loss_for(2).mean(y % 2, raw[:, :1]) == pytest.approx(
        metrics.log_loss(y % 2, probabilities(raw[:, :1]))
    )
    assert headline(loss_for(0), y, raw) == pytest.approx(metrics.r2_score(y, raw[:, 0]))
    assert Loss("quantile", level=0.8).mean(y, raw) == pytest.approx(
        2 * metrics.mean_pinball_loss(y, raw[:, 0], alpha=0.8)
    )
    assert Loss("poisson").mean(y, raw) == pytest.approx(
        metrics.mean_poisson_deviance(y, np.exp(raw[:, 0]))
    )


def test_wilson_equals_scipys():
    for hits in (0, 7, 20):
        assert wilson(hits, 20) == pytest.approx(
            tuple(stats.binomtest(hits, 20).proportion_ci(method="wilson")), abs=1e-6
        )


def test_the_auc_interval_covers_the_true_auc():
    random, covered = np.random.default_rng(0), []
    for seed in range(150):
        truth = random.random(400) < 0.2
        draws = Resamples([np.arange(400)], seed)
        low, high = draws.interval(draws.auc(truth, random.normal(size=400) + truth))
        covered.append(low <= stats.norm.cdf(2**-0.5) <= high)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_rows_of_one_person_do_not_count_as_many():
    random, people, covered = np.random.default_rng(0), np.repeat(np.arange(10), 50), []
    for seed in range(150):
        draws = Resamples([people], seed)
        low, high = draws.interval(draws.mean(random.normal(size=10)[people]))
        covered.append(low <= 0 <= high)
    assert np.mean(covered) >= 0.9
