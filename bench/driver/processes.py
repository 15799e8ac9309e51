"""Child processes that are pinned, cannot hang the driver, and never outlive it."""

import contextlib
import ctypes
import os
import re
import select
import signal
import subprocess
import tempfile
import time
import tty
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .errors import BenchError
from .interruptions import interruptions

Cpus = frozenset[int]
Command = Sequence[str | int | Path]

PATIENCE_SECONDS = 120.0
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


def cpu_seconds(pid: int) -> float:
    """All threads' time, not rounded to ticks, from the clock that clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)


class Process:
    """A running program whose output is read line by line."""

    def __init__(
        self, command: Command, environment: Mapping[str, str], cpus: Cpus, launcher: Path | None
    ) -> None:
        """A `launcher` is given the command, and must exec it."""

        def confine() -> None:
            _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            os.sched_setaffinity(0, cpus)

        self.name = Path(str(command[0])).name
        command = [launcher, *command] if launcher else command
        self._unread = b""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        # Stock XORP's programs write each line at once only to a terminal.
        self._output, terminal = os.openpty()
        tty.setraw(terminal)
        try:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=terminal,
                stderr=self._errors,
                start_new_session=True,
                preexec_fn=confine,  # noqa: PLW1509 (the driver has one thread)
            )
        except OSError as error:
            os.close(self._output)
            self._errors.close()
            raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
        finally:
            os.close(terminal)

    def check_running(self) -> None:
        if self._child.poll() is not None:
            raise self.failure(f"ended early with status {self._child.returncode}")

    def has_output(self) -> bool:
        return bool(self._unread) or self._wait_for_output(0)

    def read_line(self, prefix: str, needs: "Process | None" = None) -> str:
        """Waits for the next line that starts with `prefix`, for as long as `needs` runs."""
        with self._deadline():
            while True:
                while b"\n" in self._unread:
                    line, self._unread = self._unread.split(b"\n", 1)
                    if line.startswith(prefix.encode()):
                        return line.decode(errors="replace")
                while needs and not self._wait_for_output(1):
                    needs.check_running()
                if not self._read_more():
                    status = self._wait_for_exit()
                    raise self.failure(f"ended with status {status} before it printed '{prefix}'")

    def finish(self) -> list[str]:
        """Waits for a successful exit, and returns the lines that were not read.

        The output is left alone until then, so that the driver takes no CPU from a measurement.
        """
        with self._deadline():
            status = self._wait_for_exit()
            while self._read_more():
                pass
        if status != 0:
            raise self.failure(f"failed with status {status}")
        self.stop()
        return self._unread.decode(errors="replace").splitlines()

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self._child.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def peak_resident_bytes(self) -> int:
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        peak = re.search(r"^VmHWM:\s*(\d+) kB", status, re.MULTILINE)
        if not peak:
            raise self.failure("has no peak of memory to read")
        return 1024 * int(peak[1])

    def cpu_seconds(self) -> float:
        return cpu_seconds(self._child.pid)

    def pause(self) -> None:
        self._child.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._child.send_signal(signal.SIGCONT)

    @property
    def stopped(self) -> bool:
        return self._errors.closed

    def stop(self) -> None:
        """Kills the program and its children. Their sockets go with the folder that holds them."""
        if self.stopped:
            return
        if self._child.returncode is None:
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._errors.close()
        os.close(self._output)

    def failure(self, what: str) -> BenchError:
        """An error that quotes the last of the program's own complaints."""
        self._errors.seek(0)
        complaints = self._errors.read().decode(errors="replace").splitlines()[-10:]
        return BenchError("\n  ".join([f"{self.name} {what}", *complaints]))

    def _wait_for_exit(self) -> int:
        if self._child.returncode is None:
            with interruptions.allowed():
                os.waitid(os.P_PID, self._child.pid, os.WEXITED | os.WNOWAIT)
        return self._child.wait()

    def _wait_for_output(self, seconds: float | None = None) -> bool:
        with interruptions.allowed():
            return bool(select.select([self._output], [], [], seconds)[0])

    def _read_more(self) -> bool:
        self._wait_for_output()
        try:
            data = os.read(self._output, 65536)
        except OSError:  # A terminal reports its end as EIO.
            return False
        self._unread += data
        return bool(data)

    @contextlib.contextmanager
    def _deadline(self) -> Iterator[None]:
        def expire(_signal: int, _frame: object) -> None:
            interruptions.interrupt(self.failure(f"gave no result in {PATIENCE_SECONDS:.0f} s"))

        signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
