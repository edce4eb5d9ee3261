import threading

import pandas as pd
import pytest

import cuefit
from cuefit.observer import engine
from cuefit.sharing import cores_at_hand, side_by_side
from cuefit.study import executor_for


@pytest.mark.parametrize("n_cores", [1, 2, 3, 9])
def test_pieces_come_back_in_order(n_cores):
    assert side_by_side(str, range(7), n_cores) == list("0123456")


def test_an_error_in_another_thread_reaches_the_job():
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda k: 1 / k, [1, 0], 2)


@pytest.mark.parametrize(("n_jobs", "share"), [(1, 4), (2, 2), (3, 1)])
def test_jobs_share_only_the_workers_that_were_asked_for(n_jobs, share):
    together = threading.Barrier(n_jobs, timeout=60)

    def job():
        together.wait()
        found = cores_at_hand.get()()
        together.wait()
        return found

    with executor_for(4) as executor:
        executor._process = lambda: None  # An earlier test may have left one resting.
        futures = [executor.submit(job) for _ in range(n_jobs)]
        assert [each.result() for each in futures] == [share] * n_jobs
    assert cores_at_hand.get()() == 1


def test_a_lone_fit_spreads_its_rows_and_no_digit_changes(monkeypatch):
    used = set()

    def spied(function, pieces, n_cores):
        used.add(n_cores)
        return side_by_side(function, pieces, n_cores)

    monkeypatch.setattr(engine, "side_by_side", spied)
    _, trials = next(iter(cuefit.example().groups(["subject"])))
    alone = cuefit.fit(trials, "averaging", workers=1)
    assert used == {1}
    shared = cuefit.fit(trials, "averaging", workers=3)
    assert 1 < max(used) <= 3
    pd.testing.assert_frame_equal(alone.parameters, shared.parameters, check_exact=True)
