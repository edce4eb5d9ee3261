import sys
from pathlib import Path

import numpy as np
import pytest

from cuefit.observer import engine


def n_mappings():
    return len(Path("/proc/self/maps").read_bytes().splitlines())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's mappings")
def test_old_kernels_make_room_and_come_back_when_needed(monkeypatch):
    monkeypatch.setattr(engine, "_KERNELS", {})
    kernels = [engine.kernel_for(("times", k), lambda x, k=k: k * x) for k in range(8)]
    x = np.arange(4.0)
    for kernel in kernels[:-1]:
        kernel(x)
    crowded = n_mappings()
    monkeypatch.setattr(engine, "MAX_MAPPINGS", 0)
    kernels[-1](x)
    assert [bool(each._by_size) for each in kernels] == [False] * 3 + [True] * 5
    for k, kernel in enumerate(kernels):
        np.testing.assert_array_equal(kernel(x), k * x)
    assert n_mappings() < crowded
