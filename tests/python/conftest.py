from functools import partial

import pytest

import tercet


@pytest.fixture
def untraced(monkeypatch):
    """For tests of how a function runs when it is called from Python."""
    monkeypatch.setattr(tercet, "sample", partial(tercet.sample, trace=False))
