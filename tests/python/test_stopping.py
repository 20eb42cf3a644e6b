"""Ctrl-C, limits, and going on from a checkpoint."""

import os
import signal
import threading
import time

import pytest
from known import BOX, assert_matches, assert_same_draws, calls_of, one_point

import tercet

pytestmark = pytest.mark.usefixtures("untraced")


def slow(point):
    time.sleep(0.01)
    return 0.0


@pytest.mark.parametrize(
    "arguments",
    [
        dict(model=slow, priors=BOX),
        dict(model="wcdm", sampler="nuts", chains=4, warmup=5_000_000),
    ],
)
def test_ctrl_c_stops_the_run_and_its_threads(arguments):
    before = threading.active_count()
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        tercet.sample(**arguments)
    for thread in threading.enumerate()[before:]:
        thread.join(10)
    assert threading.active_count() == before


def test_a_function_that_swallows_ctrl_c_spoils_no_checkpoint(tmp_path):
    counted = Counted()

    def careless(point):
        try:
            if counted.calls == 7000:
                counted.calls += 1
                signal.raise_signal(signal.SIGINT)
            return counted(point)
        except KeyboardInterrupt:
            return 5.0

    options = dict(seed=4, out=tmp_path, resume=True, checkpoint_seconds=0.001)
    with pytest.raises(KeyboardInterrupt):
        tercet.sample(careless, BOX, **options)
    resumed = tercet.sample(one_point, BOX, **options)
    assert_same_draws(resumed, tercet.sample(one_point, BOX, seed=4))


class Counted:
    def __init__(self, stop_at=None):
        self.calls, self.stop_at = 0, stop_at

    def __call__(self, point):
        self.calls += 1
        if self.calls == self.stop_at:
            time.sleep(0.01)
            raise KeyboardInterrupt
        return one_point(point)


@pytest.mark.parametrize(
    "options", [{}, {"frugal": False}, {"sampler": "ensemble", "ess": 2000}], ids=str
)
def test_a_resumed_run_repeats_few_calls_and_ends_the_same(tmp_path, options):
    whole = tercet.sample(one_point, BOX, seed=1, **options)
    half = calls_of(whole) // 2
    with pytest.raises(KeyboardInterrupt):
        tercet.sample(Counted(half), BOX, seed=1, out=tmp_path, checkpoint_seconds=0.001, **options)
    resumed = tercet.sample(rest := Counted(), BOX, out=tmp_path, resume=True, **options)
    assert_same_draws(resumed, whole)
    assert calls_of(resumed) == calls_of(whole)
    assert rest.calls < 1.6 * half


def test_a_frugal_run_goes_on_past_a_limit_and_to_a_higher_target(tmp_path):
    with pytest.warns(tercet.UnreliableWarning, match="limit of 5000 calls"):
        tercet.sample(one_point, BOX, seed=2, out=tmp_path, max_calls=5000)
    first = tercet.sample(one_point, BOX, out=tmp_path, resume=True, max_calls=1e9)
    assert_same_draws(first, tercet.sample(one_point, BOX, seed=2))
    longer = tercet.sample(rest := Counted(), BOX, out=tmp_path, resume=True, ess=8000)
    assert_matches(longer)
    assert longer.summary["parameters"]["x"]["ess_bulk"] >= 8000 > rest.calls


def test_another_function_cannot_resume_the_run(tmp_path):
    tercet.sample(one_point, BOX, seed=3, out=tmp_path)
    with pytest.raises(tercet.InputError):
        tercet.sample(lambda x: 2 * one_point(x), BOX, out=tmp_path, resume=True)
