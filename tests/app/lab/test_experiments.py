"""What each experiment computes, and that its answer is true."""

import base64
import json
import re

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from whyso.app.lab.catalogue import experiments
from whyso.app.lab.controls import Choice, Points, Slider
from whyso.app.lab.scene import grid
from whyso.core.errors import OptionError


def played(name, **link):
    return json.loads(experiments()[name].played({key: str(one) for key, one in link.items()}))


def figures(name, step=-1, **link):
    frame = played(name, **link)["scene"]["frames"][step]
    return [float(one["value"].rstrip("%").replace(",", "")) for one in frame["figures"]]


def points_of(found):
    digits = np.array(list(found["settings"]["points"]), int).reshape(-1, 5)
    return digits[:, 0:4:2] * 10.0 + digits[:, 1:4:2], digits[:, 4]


def says_orange(mark):
    return np.frombuffer(base64.b64decode(mark["cells"]), np.uint8) > 127


@pytest.mark.parametrize("name", experiments())
def test_any_settings_give_a_scene_or_say_what_to_change(name):
    random, controls = np.random.default_rng(0), experiments()[name].controls
    for count in (None, None, None, 0, 1, 2, 2, 3, 9, 200):
        link = {"seed": random.integers(10**6)}
        for one in controls:
            if isinstance(one, Slider | Choice):
                values = list(one.values if isinstance(one, Slider) else one.options)
                link[one.name] = one.text(values[random.integers(len(values))])
            elif isinstance(one, Points) and count is not None:
                places = random.integers(10_000 if count != 2 else 2, size=count)
                link[one.name] = "".join(
                    f"{at:04}{row % len(one.kinds)}" for row, at in enumerate(places)
                )
        found = played(name, **link)
        assert found.get("problem") or all(frame["caption"] for frame in found["scene"]["frames"])
        assert played(name, **found["settings"]) == found


@pytest.mark.parametrize(
    "link",
    [{"k": 10**9}, {"seed": "-1"}, {"points": "1" * 1005}, {"ask": "x"}, {"pattern": "../x"}],
)
def test_a_link_beyond_the_controls_is_refused(link):
    with pytest.raises(OptionError, match="is not valid"):
        played("neighbours", **link)


def test_the_boundaries_are_those_of_scikit_learn():
    found = played("neighbours", k=7)
    (shading,), (X, y) = found["scene"]["marks"], points_of(found)
    theirs = KNeighborsClassifier(7).fit(X, y).predict(grid(shading["side"]))
    assert np.mean(says_orange(shading) == theirs) > 0.995
    found = played("svm", kernel="rbf", pattern="moons", cost=3)
    (shading, rings), (X, y) = found["scene"]["frames"][-1]["marks"], points_of(found)
    theirs = SVC(C=3, gamma=1 / 400).fit(X, y)
    assert np.mean(says_orange(shading) == theirs.predict(grid(shading["side"]))) > 0.995
    assert sorted(rings["at"]) == sorted(theirs.support_vectors_.tolist())


def test_k_means_ends_where_scikit_learn_does_and_the_start_matters():
    found = played("kmeans", seed=3)
    first, last = (found["scene"]["frames"][at]["marks"][0]["at"] for at in (0, -1))
    theirs = KMeans(4, init=np.array(first), n_init=1, tol=0).fit(points_of(found)[0])
    np.testing.assert_allclose(last, theirs.cluster_centers_, atol=0.06)
    endings = [figures("kmeans", seed=seed)[0] for seed in range(8)]
    assert max(endings) > 1.5 * min(endings)


def test_the_curve_reaches_least_squares_overfits_and_diverges():
    X, _ = points_of(played("curve"))
    least = np.polynomial.Polynomial.fit(X[:, 0], X[:, 1], 3)
    (own, tested), (own_high, tested_high) = figures("curve"), figures("curve", degree=11)
    assert own == pytest.approx(np.mean((least(X[:, 0]) - X[:, 1]) ** 2), rel=0.01)
    assert own_high < own < tested < tested_high
    assert 3 <= 1 + np.argmin([figures("curve", degree=degree)[1] for degree in range(1, 13)]) <= 5
    assert "diverges" in played("curve", rate=1.2)["scene"]["frames"][-1]["caption"]


def test_the_other_answers_hold():
    assert figures("neighbours", k=1)[0] == 0
    assert figures("neighbours", k=7)[1] < min(figures("neighbours", k=k)[1] for k in (1, 69))
    assert figures("forest")[1] < figures("forest", trees=1)[1]
    assert figures("adaboost")[0] == 0 < figures("adaboost", step=0)[0]
    assert (
        figures("net", units=2)[1]
        > 10
        > min(figures("net", units=3, seed=seed)[1] for seed in range(3))
    )
    assert figures("em")[0] > figures("em", shape="upright")[0] + 0.1
    past, next_year, _, honest, honest_next_year = (figures("leak", step)[0] for step in range(5))
    assert past > 90 > honest > 45 < honest_next_year > 10 > next_year


def test_two_labels_colour_both_moons_unless_they_reach_too_far():
    def right(**link):
        colours = played("spreading", **link)["scene"]["frames"][-1]["colours"]
        return np.mean([colour == row % 2 for row, colour in enumerate(colours)])

    assert right() == 1
    assert right(reach=30) < 0.95


@pytest.mark.parametrize("name", ["neighbours", "svm"])
def test_a_reason_names_points_by_where_they_are(name):
    played = experiments()[name].played({"points": "1020090801"}).decode()
    assert re.search("The point at 10, 20[^<]*colour blue", played)
    assert "Training row" not in played
