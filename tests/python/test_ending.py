"""How a process ends when its function will not, or when its output fails."""

import signal
import subprocess
import sys
import time

import tercet

STUCK = """
import signal, time, tercet
signal.signal(signal.SIGINT, signal.default_int_handler)
def stuck(point):
    while True:
        try:
            print(flush=True)
            time.sleep(1000)
        except KeyboardInterrupt:
            pass
tercet.sample(stuck, {"x": "uniform(0,1)"})
"""


def test_a_second_ctrl_c_ends_a_script_whose_function_never_returns():
    with subprocess.Popen([sys.executable, "-c", STUCK], stdout=subprocess.PIPE) as child:
        try:
            for _ in range(2):
                child.stdout.readline()
                time.sleep(0.3)
                child.send_signal(signal.SIGINT)
            assert child.wait(60) == -signal.SIGINT
        finally:
            child.kill()


def caught_signals():
    with open("/proc/self/status") as status:
        return [line for line in status if line.startswith(("SigCgt", "SigIgn"))]


def test_no_handler_outlives_a_run(tmp_path):
    header = tmp_path / "mean.hpp"
    header.write_text(
        '#include <tercet/model.hpp>\nTERCET_MODEL(Mean, m) { m.parameter("mu", Normal(0, 1)); }\n'
    )
    tercet.sample("lcdm", ess=500, seed=1)  # The C library takes a signal for its first thread.
    before = caught_signals()
    tercet.sample(header, ess=500, seed=1)
    assert caught_signals() == before


def test_the_command_fails_if_its_output_does():
    command = [sys.executable, "-m", "tercet", "run", "lcdm", "--ess", "500", "--json"]
    with open("/dev/full", "w") as full:
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert ended.returncode == 1
    assert b"could not write to standard output" in ended.stderr


def test_a_header_that_hangs_raises_after_the_limit_and_lets_python_exit(tmp_path):
    (tmp_path / "hang.hpp").write_text(
        "#include <tercet/model.hpp>\n#include <unistd.h>\n"
        'TERCET_MODEL(Hang, m) { m.parameter("mu", Normal(0, 1)); while (true) pause(); }\n'
    )
    script = f"import tercet; tercet.sample({str(tmp_path / 'hang.hpp')!r}, max_seconds=1)"
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=200, check=False
    )
    assert ended.returncode == 1
    assert b"hang.hpp does not return" in ended.stderr
