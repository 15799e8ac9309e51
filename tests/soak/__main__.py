"""The soak's command line."""

import argparse
import math
import random
import shutil
import signal
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.soak.cast import Cast
from tests.soak.plan import USUAL_FAULTS_PER_SECOND, roles_for
from tests.soak.process import SoakError
from tests.soak.run import Soak

_BUILD = Path(__file__).resolve().parents[2] / "build"


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/soak.sh",
        description="Checks numbered calls on every family while processes and the finder are "
        "killed, stopped and restarted.",
    )
    parser.add_argument("seconds", type=_positive, help="how long the faults go on")
    parser.add_argument(
        "--faults",
        type=_positive,
        metavar="N",
        help=f"how many to inject in that time; {USUAL_FAULTS_PER_SECOND} a second unless given",
    )
    parser.add_argument("--seed", type=int, help="repeat the faults of an earlier run")
    parser.add_argument("--build", type=Path, default=_BUILD, help="the build folder to run")
    options = parser.parse_args()
    if not (options.build / "tests/soak_caller").is_file():
        parser.error(f"{options.build} has no tests/soak_caller")
    seed = random.randrange(1 << 32) if options.seed is None else options.seed
    faults = options.faults or math.ceil(USUAL_FAULTS_PER_SECOND * options.seconds)
    roles = roles_for(faults / options.seconds)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="soak"))
    print(f"Soaking for {options.seconds} s with --faults {faults} --seed {seed}", flush=True)
    try:
        with closing(Cast(options.build.resolve(), folder, roles)) as cast:
            soak = Soak(cast, seed)
            soak.run(options.seconds, faults)
    except SoakError as error:
        print(f"FAILED: {error}\nEach process's output is in {folder}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        return 130
    shutil.rmtree(folder)
    soak.print_counts()
    print(
        "Passed: no call was lost, repeated, reordered, damaged, misrouted or hung, "
        "no watcher was misled, and nothing grew."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
