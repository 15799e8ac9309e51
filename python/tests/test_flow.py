"""Python's callers and services keep the promises of flow control."""

import asyncio
import contextlib

import pytest
import xipc.aio
from test_asyncio import on_asyncio


@on_asyncio
async def test_map_gets_every_large_reply_of_an_async_handler(xipc_finder, xif):
    blob = bytes(256 << 10)
    all_in = asyncio.Event()

    async def make_blob(**arguments):
        if list(arguments.values()) == [299]:
            all_in.set()
        await all_in.wait()
        return blob

    async with xipc.aio.connect("blobs") as server, xipc.aio.connect() as bus:
        await server.serve(xif, {"make_blob": make_blob})
        calls = ({"from_": number} for number in range(600))
        replies = (await bus.target("blobs")).make_blob.map(calls, window=300)
        assert [len(reply.in_) async for reply in replies] == [len(blob)] * 600


@pytest.mark.parametrize("handlers_wait", [False, True])
@on_asyncio
async def test_a_cycle_of_services_with_full_queues_finishes(
    xipc_finder, xif, monkeypatch, handlers_wait
):
    monkeypatch.setenv("XIPC_MAX_QUEUED_CALLS", "100")
    names = ["first", "second", "third"]
    following = {}

    def passing_on_from(name):
        async def note(number):
            if number == 0:
                return 0
            ask = following[name].note
            reply = await (await ask.start(number=0) if handlers_wait else ask(number=number - 1))
            return reply.number

        return {"note": note}

    async def feed(name):
        started = [await following[name].note.start(number=3) for _ in range(300)]
        return [reply.number for reply in await asyncio.gather(*started)]

    async with contextlib.AsyncExitStack() as stack:
        buses = [await stack.enter_async_context(xipc.aio.connect(name)) for name in names]
        for name, bus in zip(names, buses, strict=True):
            await bus.serve(xif, passing_on_from(name))
        for index, bus in enumerate(buses):
            following[names[index]] = await bus.target(names[(index + 1) % len(names)])
        assert await asyncio.gather(*map(feed, names)) == [[0] * 300] * 3


@on_asyncio
async def test_many_tasks_that_start_calls_stay_within_the_room(server, monkeypatch):
    monkeypatch.setenv("XIPC_MAX_QUEUED_CALLS", "50")
    monkeypatch.setenv("XIPC_MAX_WAITING_CALLS", "100")
    async with xipc.aio.connect() as bus:
        note = (await bus.target("sample")).note
        started = await asyncio.gather(*(note.start(number=number) for number in range(2000)))
        assert [reply.number for reply in await asyncio.gather(*started)] == list(range(2000))


@pytest.mark.parametrize("cancels", [False, True])
@on_asyncio
async def test_a_handler_is_cancelled_with_its_call_only_if_it_asks(xipc_finder, xif, cancels):
    entered, released = asyncio.Event(), asyncio.Event()
    ending = asyncio.Future()

    async def hold():
        entered.set()
        try:
            await released.wait()
            ending.set_result("finished")
        except asyncio.CancelledError:
            ending.set_result("cancelled")
            raise

    async with xipc.aio.connect("holder") as server, xipc.aio.connect() as bus:
        await server.serve(xif, {"hold": hold, "release": lambda: None}, cancel_given_up=cancels)
        holder = await bus.target("holder")
        call = await holder.hold.start()
        await entered.wait()
        call.cancel()
        await holder.release()
        if not cancels:
            released.set()
        assert await ending == ("cancelled" if cancels else "finished")
