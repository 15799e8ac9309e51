"""Interrupts a short use of the benchmark's Lab at each line in turn, and prints how many."""

import itertools
import os
import signal
import sys
import tempfile
import traceback

from driver.interruptions import interruptions
from driver.lab import Lab

CLEAN, FAILED, NOT_INTERRUPTED = 0, 1, 2


def use_a_lab():
    with Lab() as lab:
        lab.start(["sh", "-c", "echo ready; exec sleep 60"], {}).read_line("ready")
        lab.start(["true"], {}).finish()


def has_children():
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def trial(chosen_line):
    lines = itertools.count()
    own_pid = os.getpid()

    def trace(frame, event, _argument):
        if "/driver/" not in frame.f_code.co_filename or os.getpid() != own_pid:
            return None
        if event == "line" and next(lines) == chosen_line:
            signal.raise_signal(signal.SIGINT)
        return trace

    interruptions.exit_on_signals()
    sys.settrace(trace)
    try:
        use_a_lab()
    except SystemExit as stop:
        assert stop.code == 128 + signal.SIGINT
        assert not has_children()
        assert os.listdir(tempfile.gettempdir()) == []
        return CLEAN
    assert next(lines) <= chosen_line, "the signal was lost"
    return NOT_INTERRUPTED


for line in itertools.count():
    if (pid := os.fork()) == 0:
        try:
            os._exit(trial(line))
        except BaseException:
            traceback.print_exc()
            os._exit(FAILED)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status == NOT_INTERRUPTED:
        break
    assert status == CLEAN, f"with a signal at line {line}"
print(line)
