"""On real worker processes, some of which are killed."""

import logging
import os
import signal
import threading

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from made_up import arrays, customers

import whyso
from whyso.core.errors import ClusterError, DataError, OptionError
from whyso.core.progress import Watcher, watched_by
from whyso.learners import BoostingClassifier
from whyso.tables import parts
from whyso.workflow import portfolio, scale


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


class Killer(Watcher):
    """Kills a worker, once, soon after the work called `label` is `after` units along."""

    def __init__(self, client, label, after=0, delay=0.0):
        client.wait_for_workers(2)
        self.victim, self.killed = min(client.run(os.getpid).values()), False
        self._when, self._delay = (label, after), delay

    def stage(self, label):
        self.advanced(label, 0, None)

    def advanced(self, label, done, total):
        if label == self._when[0] and done >= self._when[1] and not self.killed:
            self.killed = True
            threading.Timer(self._delay, os.kill, (self.victim, signal.SIGKILL)).start()


def as_folder(frame, folder, rows=2500):
    folder.mkdir()
    for place, part in enumerate(frame.iter_slices(rows)):
        part.write_parquet(folder / f"{place:02}.parquet")
    return folder


def test_learning_gives_the_same_file_though_a_worker_dies(client, tmp_path):
    table = customers(2000)
    whyso.learn(table, "outcome").save(tmp_path / "alone")
    with watched_by(killer := Killer(client, "Comparing learners", delay=1.0)):
        whyso.learn(table, "outcome", scheduler=client.scheduler.address).save(tmp_path / "spread")
    assert killer.victim not in client.run(os.getpid, on_error="ignore").values()
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "alone").read_bytes()


def test_a_folder_is_predicted_and_monitored_the_same_though_a_worker_dies(
    client, tmp_path, monkeypatch
):
    monkeypatch.setattr(parts, "PART_CELLS", 8000)
    model = whyso.learn(customers(800), "outcome", effort="quick")
    new = customers(30_000, seed=1).with_columns(pl.col("wave") + 1)
    folder = as_folder(new, tmp_path / "rows")
    with watched_by(killer := Killer(client, "Predicting", after=5000)):
        model.predict_to(folder, tmp_path / "out.parquet", scheduler=client)
    assert killer.killed
    assert pl.read_parquet(tmp_path / "out.parquet").equals(model.predict(new))
    with watched_by(Killer(client, "Reading rows", after=5000)):
        found = model.monitor(folder, scheduler=client)
    assert found.summary() == model.monitor(folder).summary()
    assert found.alarms[0].column == "wave"
    with pytest.raises(DataError, match="no column 'usage'"):
        model.predict_to(new.drop("usage"), tmp_path / "out.csv", scheduler=client)


def test_boosting_gives_the_same_trees_though_a_worker_dies(client, tmp_path):
    X, y = arrays(9000, 3, missing=0.05)
    frame = pl.DataFrame(X)
    folder = as_folder(frame.with_columns(y=pl.Series(list("abc")).gather(y)), tmp_path / "rows")
    alone = BoostingClassifier(n_estimators=12, max_leaf_nodes=8, random_state=0).fit(frame, y)
    spread = BoostingClassifier(n_estimators=12, max_leaf_nodes=8, random_state=0)
    with watched_by(killer := Killer(client, "Growing trees", after=4, delay=0.03)):
        spread.fit_parquet(folder, "y", scheduler=client)
    assert killer.victim not in client.run(os.getpid, on_error="ignore").values()
    assert (spread.traffic_["holders"], spread.classes_.tolist()) == (2, ["a", "b", "c"])
    assert np.array_equal(spread.predict_proba(frame), alone.predict_proba(frame))


def test_a_table_too_large_to_gather_is_learned_from_in_full(client, tmp_path, monkeypatch):
    monkeypatch.setattr(scale, "MOST_GATHERED_ROWS", 5000)
    monkeypatch.setattr(scale, "SAMPLE_ROWS", 500)
    monkeypatch.setattr(portfolio, "_PLAIN", portfolio._PLAIN._replace(leaves=12, rounds=60))
    table, new = customers(12_000), customers(3000, seed=1)
    table = table.with_columns(pl.when(pl.int_range(12_000) % 12 > 0).then("outcome"))
    folder = as_folder(table, tmp_path / "rows")
    client.wait_for_workers(2)
    model = whyso.learn(folder, "outcome", learner="boosting", effort="quick", scheduler=client)
    assert model.card.rows == model.form.weight[0] == 11_000
    assert "tested on a sample of" in str(model)
    small = whyso.learn(table.head(500), "outcome", learner="boosting", effort="quick")
    assert model.monitor(new).score > small.monitor(new).score + 0.01


def test_a_cluster_that_cannot_be_had_is_a_clear_error():
    for keywords, error in [
        ({"workers": 0}, OptionError),
        ({"workers": 2, "scheduler": "x"}, OptionError),
        ({"scheduler": "nonsense://"}, ClusterError),
    ]:
        with pytest.raises(error):
            whyso.learn(customers(100), "outcome", **keywords)
