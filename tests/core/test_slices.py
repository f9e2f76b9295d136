import signal
import threading
import time

import pytest

from whyso.core.errors import OptionError
from whyso.core.progress import Watcher, watched_by
from whyso.core.slices import run_in_slices
from whyso.core.threads import in_threads, thread_count


class Counting:
    def __init__(self, goal, each=lambda done: None):
        self.goal, self.each, self.done, self.slices = goal, each, 0, 0

    def advance(self, units):
        self.slices += 1
        for _ in range(min(units, self.goal - self.done)):
            self.each(self.done)
            self.done += 1
        return self.done == self.goal

    def step(self):
        return {"count": self.done}


def test_quick_work_gets_growing_slices_and_reports_progress():
    class Listener(Watcher):
        def advanced(self, label, done, total):
            heard.append((label, done, total))

    heard, work = [], Counting(100_000)
    with watched_by(Listener()):
        run = run_in_slices(work, "Counting", total=100_000)
    assert run.stopped_by is None
    assert work.slices < 1000
    assert heard[-1] == ("Counting", 100_000, 100_000)


def test_steps_record_every_unit():
    assert [step["count"] for step in run_in_slices(Counting(5), "", steps=True).steps] == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_a_time_limit_stops_with_some_work_done():
    work = Counting(10**9, lambda done: time.sleep(0.001))
    assert run_in_slices(work, "", time_limit=0.02).stopped_by == "time limit"
    assert 0 < work.done < 10**9
    with pytest.raises(OptionError, match="time limit"):
        run_in_slices(work, "", time_limit=0)


def test_ctrl_c_waits_for_the_end_of_the_slice():
    work = Counting(10**9, lambda done: done == 4 and signal.raise_signal(signal.SIGINT))
    assert run_in_slices(work, "").stopped_by == "interrupt"
    assert work.done > 4
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_does_not_wait():
    def press_twice(done):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        run_in_slices(Counting(3, press_twice), "")


def test_a_failure_in_one_thread_stops_the_sliced_work_of_another():
    started, endings = threading.Event(), []

    def job(fails):
        if fails:
            started.wait()
            raise ZeroDivisionError
        endings.append(run_in_slices(Counting(10**12, lambda done: started.set()), "").stopped_by)

    with pytest.raises(ZeroDivisionError):
        in_threads(job, [False, True], n_jobs=2)
    assert endings == ["interrupt"]


def test_nested_work_shares_the_threads():
    assert in_threads(lambda _: thread_count(), range(2), n_jobs=6) == [3, 3]
