#!/usr/bin/env python3
"""Writes the reference pages in docs/, from the headers' comments and the docstrings."""

import argparse
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.dont_write_bytecode = True
sys.path[:0] = [str(ROOT), str(ROOT / "site_scons")]

from xipc_build.boundary import public_headers  # noqa: E402

from scripts.reference import cpp, python  # noqa: E402
from scripts.reference.page import CannotGenerate  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and exit 1 if a page is stale"
    )
    only_check = parser.parse_args().check
    os.chdir(ROOT)
    try:
        pages = {
            Path("docs/reference.md"): cpp.page(public_headers()),
            Path("docs/reference-python.md"): python.page(Path("python/xipc")),
        }
    except CannotGenerate as error:
        print(f"make_reference: {error}", file=sys.stderr)
        return 2

    status = 0
    for path, text in pages.items():
        if not only_check:
            path.write_text(text, "utf-8")
        elif not path.exists() or path.read_text("utf-8") != text:
            print(f"{path} is stale: run scripts/make_reference.py", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
