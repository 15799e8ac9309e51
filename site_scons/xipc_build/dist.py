"""`scons dist`: the source tarball."""

import os
import subprocess
import tarfile
from pathlib import Path

from SCons.Action import Action

from xipc_build import VERSION, Env, Nodes

_NAME = f"libxipc-{VERSION}"


def declare(env: Env) -> None:
    tarball = env.Command(
        env["BUILD"].File(f"{_NAME}.tar.gz"), [], Action(_write, "pack     $TARGET")
    )
    env.AlwaysBuild(tarball)
    env.Alias("dist", tarball)


def _write(target: Nodes, source: Nodes, env: Env) -> None:
    build = Path(env["BUILD"].abspath)
    with tarfile.open(target[0].abspath, "w:gz") as archive:
        for path in sorted(_source_files()):
            if path.is_file() and not path.absolute().is_relative_to(build):
                archive.add(path, f"{_NAME}/{path}", filter=_anonymous)


def _source_files() -> list[Path]:
    """In a checkout, what git does not ignore; in an unpacked tarball, all but build products."""
    if Path(".git").exists():
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        return [Path(name) for name in os.fsdecode(subprocess.check_output(command)).split("\0")]
    return [
        path
        for path in Path().rglob("*")
        if path.parts[0] != "build"
        and not any(part.endswith(("_cache", "__pycache__")) for part in path.parent.parts)
    ]


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member
