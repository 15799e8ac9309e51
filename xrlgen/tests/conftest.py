from dataclasses import dataclass
from pathlib import Path

import pytest

from xrlgen.cli import main


@dataclass
class Outcome:
    status: int
    errors: str
    outputs: dict


@pytest.fixture
def generate(tmp_path, monkeypatch, capsys):
    """Writes `files` into an empty folder and runs xrlgen there, by default on the last one."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, content in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["-o", "out", *(arguments or [list(files)[-1]])])
        outputs = {path.name: path.read_text("utf-8") for path in Path("out").glob("*")}
        return Outcome(status, capsys.readouterr().err, outputs)

    return run
