import socket
import subprocess
import sys

import pytest

import cuefit


@pytest.fixture(scope="session")
def _example():
    return cuefit.example().table


@pytest.fixture
def study(_example):
    """Three simulated subjects, with two blocks of 65 trials each."""
    table = _example[:780:2].reset_index(drop=True)
    subjects = dict(zip(table["subject"].unique(), ["007", "=1+1", "../<b>"], strict=True))
    return table.assign(subject=table["subject"].map(subjects), block=table.index % 2 + 1)


@pytest.fixture
def cluster(tmp_path):
    """The address of a real scheduler on loopback, and the processes of its two workers."""
    distributed = pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *quiet], cwd=tmp_path)
        for command in (["scheduler", "--host", address], worker, worker)
    ]
    try:
        with distributed.Client(address, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
