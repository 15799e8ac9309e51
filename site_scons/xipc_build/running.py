"""Runs test suites side by side, since they spend most of their time waiting."""

import subprocess
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor


def failing(commands: Mapping[str, list[str]], folder: str, env: Mapping[str, str]) -> list[str]:
    """The names of those that fail. Each one's output is printed whole, when it has ended."""

    def passes(name: str) -> bool:
        start = time.monotonic()
        done = subprocess.run(
            commands[name],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        verdict = f"FAILED with status {done.returncode}" if done.returncode else "passed"
        print(f"{done.stdout}== {name} {verdict} in {time.monotonic() - start:.1f} s", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(max_workers=3) as pool:
        verdicts = dict(zip(commands, pool.map(passes, commands), strict=True))
    return [name for name, passed in verdicts.items() if not passed]
