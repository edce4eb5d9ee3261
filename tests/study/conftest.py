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
