"""A line of progress, for a terminal or a notebook."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 0.25
BAR_WIDTH = 24
LINE_WIDTH = 79

# The stage, the fraction of it that is done, and the calls so far if they are known.
Status = tuple[str, float, int | None]


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def hears_ctrl_c() -> bool:
    """Whether the core may stop for it, while it works on this thread."""
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _line(status: Status, seconds: float) -> str:
    stage, fraction, calls = status
    bar = "#" * int(BAR_WIDTH * min(max(0.0, fraction), 1.0))
    count = "" if calls is None else f"  {calls:,} calls"
    return f"{stage:<20} [{bar:-<{BAR_WIDTH}}] {seconds:.0f} s{count}"


@contextmanager
def showing_progress(status: Callable[[], Status]) -> Iterator[None]:
    """From a thread of its own, so that the line moves during a slow call."""
    done = threading.Event()

    def show() -> None:
        start, line = time.monotonic(), ""
        while not done.wait(SECONDS_BETWEEN_LINES):
            line = _line(status(), time.monotonic() - start)
            print(f"\r{line:<{LINE_WIDTH}}", end="", file=sys.stderr, flush=True)
        if line:
            print(f"\r{'':<{LINE_WIDTH}}\r", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
