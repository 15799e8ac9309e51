"""A target written by hand, which answers as a test tells it to."""

import asyncio
import re
import struct
import threading

HEADER = struct.Struct(">4sBBIBBIII")
TYPE_CODES = {"u32": 2, "txt": 8, "list": 9, "bool": 10, "u64": 13}
GET_STATUS = "common/0.1/get_status"
PAGED = [f"xipc_inspect/0.1/get_{name}" for name in ("method_page", "connection_page", "totals")]
COUNTERS = ("calls", "errors", "queued", "bytes_in", "bytes_out")
READY = {"status:u32": 3, "reason:txt": ""}


def _sized(text, prefix):
    raw = text if isinstance(text, bytes) else text.encode()
    return struct.pack(prefix, len(raw)) + raw


def _atom(name, kind, value):
    if isinstance(value, list):
        members = b"".join(_atom("", kind, member) for member in value)
        kind, body = "list", struct.pack(">I", len(value)) + members
    elif kind == "txt":
        body = _sized(value, ">I")
    else:
        body = struct.pack({"u32": ">I", "u64": ">Q", "bool": "?"}[kind], value)
    flags = 0xC0 if name else 0x40
    return bytes([flags | TYPE_CODES[kind]]) + (_sized(name, ">H") if name else b"") + body


def pack(values):
    """Each key is `name:type`. For a list, the type is its members'."""
    atoms = b"".join(_atom(*key.split(":"), value) for key, value in values.items())
    return struct.pack(">I", 0xCC << 24 | len(values)) + atoms


def _counters(rows):
    return {f"{name}:u64": [value] * rows for value, name in enumerate(COUNTERS, start=7)}


def method_page(names, more=False, bounds=(1000, 2000), counts=None):
    counts = counts or [1] * (len(bounds) + 1)
    return (
        {"methods:txt": names}
        | _counters(len(names))
        | {
            "latency_bounds:u64": list(bounds),
            "latency_counts:u64": counts * len(names),
            "latency_sums:u64": [5000] * len(names),
            "more:bool": more,
        }
    )


def _connections(ids):
    rows = len(ids)
    names = {"ids:u64": ids, "peers:txt": ["peer"] * rows, "families:txt": ["unix"] * rows}
    counters = list(_counters(rows).items())
    return (
        names
        | {"outgoing:bool": [False] * rows}
        | dict(counters[:3])
        | {"queued_bytes:u64": [0] * rows}
        | dict(counters[3:])
    )


def connection_page(ids, more=False):
    return _connections(ids) | {"more:bool": more}


def totals(codes=(102, 0)):
    return {
        "error_codes:u32": list(codes),
        "errors_served:u64": [1] * len(codes),
        "errors_made:u64": [2] * len(codes),
        "calls_made:u64": 3,
        "pending_calls:u64": 4,
        "unsent_bytes:u64": 5,
        "incoming_connections:u64": 6,
        "outgoing_connections:u64": 7,
        "longest_turn:u64": 8_000_000,
    }


class StandIn:
    """Listens at `path`, and keeps the requests.

    `answers` maps a method's short name to its values, an error code, or an iterator of those.
    Any other method gets a ready status.
    """

    def __init__(self, path):
        self.path = path
        self.answers = {}
        self.requests = []
        self.loop = asyncio.new_event_loop()
        starting = asyncio.start_unix_server(self.serve, path, backlog=1024)
        self.server = self.loop.run_until_complete(starting)
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self.finish(), self.loop).result(20)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def answer(self, request):
        method = re.search(rb"/\d\.\d/([a-z_]+)", request)
        answer = self.answers.get(method and method[1].decode(), READY)
        answer = answer if isinstance(answer, dict | int) else next(answer)
        return (answer, b"") if isinstance(answer, int) else (100, pack(answer))

    async def serve(self, reader, writer):
        try:
            while True:
                *_, seqno, _, _, _, _, size = HEADER.unpack(await reader.readexactly(HEADER.size))
                self.requests.append(await reader.readexactly(size))
                code, values = self.answer(self.requests[-1])
                writer.write(HEADER.pack(b"STCP", 1, 1, seqno, 0, 3, code, 0, len(values)) + values)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def finish(self):
        self.server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
