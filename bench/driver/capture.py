"""Turns the records of an `xrl capture` into calls and replies that can be played again."""

import re
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchError
from .pcapng import PacketFile
from .xrl_atoms import Value, binary, pack_payload, split_payload, txt, u32

_DISSECTOR_TAGS = b"\0\x0c\0\x0cxrl_capture\0\0\0\0\0"
_OKAY = 100
_HANDLERS_CODES = (_OKAY, 101, 102, 212)
_MOST_TARGETS = 200
_METHOD = re.compile(r"[!->@-~]{1,200}")

Facts = Mapping[str, Value]


@dataclass
class _Call:
    target: str
    method: str
    arguments: bytes
    is_outgoing: bool
    code: int = _OKAY
    note: str = ""
    values: bytes = pack_payload()
    is_whole: bool = True


@dataclass(frozen=True)
class Recording:
    script: bytes  # For bench_xipc, as bench/probe/bench.xif describes it.
    methods: Counter[str]
    targets: int
    remarks: list[str]


def read_capture(path: Path) -> Recording:
    try:
        return _recording(PacketFile(path))
    except BenchError as error:
        raise BenchError(f"{str(path)!r} {error}") from error


def _records(file: PacketFile) -> Iterator[tuple[Facts, bytes]]:
    has_any = False
    for number, (packet, is_whole) in enumerate(file.packets(), 1):
        has_any = True
        if not is_whole and _DISSECTOR_TAGS.startswith(packet[: len(_DISSECTOR_TAGS)]):
            raise BenchError(f"holds only the start of packet {number}")
        if not packet.startswith(_DISSECTOR_TAGS):
            continue
        try:
            yield split_payload(packet[len(_DISSECTOR_TAGS) :])
        except (BenchError, UnicodeDecodeError, RecursionError) as error:
            raise BenchError(f"is damaged in packet {number}") from error
    if not has_any:
        raise BenchError("holds no packets")


def _class_of(name: Value) -> str:
    return re.sub(r"-[0-9a-f]+@.*", "", str(name))


def _calls(file: PacketFile, lost: Counter[str]) -> tuple[list[_Call], set[str]]:
    """With the classes that were watched. A call with no recorded reply gets an empty one."""
    calls: list[_Call] = []
    watched = set()
    unanswered: dict[tuple[str, ...], _Call] = {}
    for facts, atoms in _records(file):
        watched.add(_class_of(facts.get("watched", "")))
        key = tuple(str(facts.get(name)) for name in ("watched", "interface", "outgoing", "id"))
        code, dropped = facts.get("code"), facts.get("dropped")
        if isinstance(dropped, int):
            lost["records that the capture itself dropped"] += dropped
        elif not isinstance(code, int):
            is_outgoing = bool(facts.get("outgoing"))
            target = _class_of(facts.get("peer" if is_outgoing else "watched", ""))
            call = _Call(target, str(facts.get("method", "")), atoms, is_outgoing)
            call.is_whole = "omitted" not in facts
            calls.append(call)
            unanswered[key] = call
        elif answered := unanswered.pop(key, None):
            answered.code, answered.note, answered.values = code, str(facts.get("note", "")), atoms
            answered.is_whole &= "omitted" not in facts
    if not watched:
        raise BenchError("holds no records of `xrl capture`; a capture of TCP cannot be played")
    return calls, watched


def _why_left_out(call: _Call, watched: set[str]) -> str | None:
    if call.is_outgoing and call.target in watched:
        return "second records of calls between two watched targets"
    if call.target == "finder":
        return "calls to the finder"
    if not call.is_whole:
        return "calls whose values were not recorded"
    if call.code not in _HANDLERS_CODES or not _METHOD.fullmatch(call.method):
        return "calls that no handler answered"
    return None


def _step(call: _Call, target: int) -> bytes:
    payload = pack_payload(
        u32("target", target),
        txt("method", call.method),
        binary("arguments", call.arguments),
        u32("code", call.code),
        txt("note", call.note),
        binary("values", call.values),
    )
    return struct.pack("!I", len(payload)) + payload


def _recording(file: PacketFile) -> Recording:
    left_out: Counter[str] = Counter()
    calls, watched = _calls(file, left_out)
    targets: dict[str, int] = {}
    methods: Counter[str] = Counter()
    steps = []
    for call in calls:
        if reason := _why_left_out(call, watched):
            left_out[reason] += 1
        else:
            methods[call.method] += 1
            steps.append(_step(call, targets.setdefault(call.target, len(targets))))
    remarks = [f"Left out: {count:,} {reason}." for reason, count in left_out.items()]
    if file.is_cut_short:
        remarks.append("The file ends in the middle of a block. All before that is used.")
    if not steps:
        raise BenchError(" ".join(["holds no call that can be played.", *remarks]))
    if len(targets) > _MOST_TARGETS:
        raise BenchError(f"calls {len(targets)} targets, over the limit of {_MOST_TARGETS}")
    return Recording(b"".join(steps), methods, len(targets), remarks)
