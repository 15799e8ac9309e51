"""serve PATH | call PATH CALLS WINDOW: the service of bench/peers/sink.proto, from Python.

As gRPC's guide to performance advises for Python: unary calls on one channel, through asyncio.
BytesValue has the layout of sink.Bytes, and the rest is what protoc's stubs would do.
"""

import asyncio
import sys
from typing import Any

import grpc
from google.protobuf.wrappers_pb2 import BytesValue

from .harness import announce_ready, in_tasks, report_rate

# As in bench/peers/harness.hh.
_REQUEST_SIZE = 12
_REPLY_SIZE = 8


async def serve(path: str) -> None:
    reply = BytesValue(value=bytes(_REPLY_SIZE))

    async def put(request: Any, context: object) -> Any:
        return reply

    handlers = {
        "Put": grpc.unary_unary_rpc_method_handler(
            put, BytesValue.FromString, BytesValue.SerializeToString
        )
    }
    server = grpc.aio.server()
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("sink.Sink", handlers)])
    server.add_registered_method_handlers("sink.Sink", handlers)
    server.add_insecure_port(f"unix:{path}")
    await server.start()
    announce_ready()
    await server.wait_for_termination()


def call(path: str, calls: int, window: int) -> None:
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    channel = grpc.aio.insecure_channel(f"unix:{path}")
    put = channel.unary_unary(
        "/sink.Sink/Put",
        BytesValue.SerializeToString,
        BytesValue.FromString,
        _registered_method=True,
    )
    request = BytesValue(value=bytes(_REQUEST_SIZE))
    report_rate(
        lambda count: loop.run_until_complete(in_tasks(lambda: put(request), count, window)), calls
    )
    loop.run_until_complete(channel.close())


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve", path]:
            asyncio.run(serve(path))
        case ["call", path, calls, window]:
            call(path, int(calls), int(window))
        case _:
            sys.exit(__doc__)
