"""The tercet command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python's own handling would hold these back until the command had ended.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("TERCET_PYTHON", sys.executable)
    return _core.run_cli([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
