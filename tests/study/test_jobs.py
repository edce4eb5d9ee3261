import threading
from functools import partial

import pytest

import cuefit
from cuefit import CuefitError
from cuefit.io import ReadOptions
from cuefit.study import Cancelled, Job, executor_for, run_jobs


def squares(count):
    return [Job(partial(pow, number, 2), {"square": number}) for number in range(count)]


def test_stored_values_are_reused_only_for_the_same_inputs(tmp_path):
    with executor_for(2) as executor:
        assert run_jobs(squares(3), executor, tmp_path) == [0, 1, 4]
        again = [Job(lambda: "fresh", {"square": number}) for number in (2, 1, 7)]
        again[1].file_in(tmp_path).write_text("{cut sho")
        assert run_jobs(again, executor, tmp_path) == [4, "fresh", "fresh"]


def test_a_refusal_is_an_outcome_but_a_bug_is_raised(tmp_path):
    refused = Job(partial(ReadOptions.of, {"nonsense": 1}), "refused")
    with executor_for(1) as executor:
        error, value = run_jobs([refused, *squares(1)], executor, tmp_path)
        assert isinstance(error, CuefitError) and value == 0
        assert not refused.file_in(tmp_path).exists()
        with pytest.raises(ZeroDivisionError):
            run_jobs([Job(partial(divmod, 1, 0), "bug")], executor)


def test_cancelling_keeps_what_was_done(tmp_path):
    cancel, seen = threading.Event(), []
    with executor_for(1) as executor:
        with pytest.raises(Cancelled):
            run_jobs(squares(9), executor, tmp_path, lambda n, _: n == 4 and cancel.set(), cancel)
        run_jobs(squares(9), executor, tmp_path, lambda done, total: seen.append((done, total)))
    assert seen == [(done, 9) for done in range(4, 10)]


def test_dask_gives_the_same_fits(cluster, study):
    local = cuefit.fit(study, ["fusion", "segregation"])
    remote = cuefit.fit(study, ["fusion", "segregation"], scheduler=cluster[0])
    assert remote.fits.equals(local.fits) and remote.parameters.equals(local.parameters)
