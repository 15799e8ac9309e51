import asyncio
import contextlib
import functools
import os

import pytest
import xipc
import xipc.aio


def on_asyncio(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), 120))

    return run


async def code_of(awaitable):
    with pytest.raises(xipc.Error) as failure:
        await awaitable
    return failure.value.code


@on_asyncio
async def test_calls_overlap_in_order_with_no_thread(server):
    threads = set(os.listdir("/proc/self/task"))
    async with xipc.aio.connect() as bus:
        sample = await bus.target("sample")
        held = asyncio.create_task(sample.hold())
        replies = await asyncio.gather(*(sample.note(number=n) for n in range(20_000)))
        replies += [r async for r in sample.note.map({"number": n} for n in range(20_000, 21_000))]
        replies.append(await (await sample.note.start(number=21_000)))
        assert [reply.number for reply in replies] == list(range(21_001))
        assert await sample.history() == xipc.Reply(numbers=list(range(21_001)), held=1)
        assert not held.done()
        await sample.release()
        assert await held is None
        assert await code_of(sample.hold.with_timeout(0.05)()) == xipc.Code.TIMED_OUT
        assert set(os.listdir("/proc/self/task")) <= threads


@on_asyncio
async def test_a_full_queue_holds_back_only_the_calls_that_are_started(server, monkeypatch):
    monkeypatch.setenv("XIPC_MAX_QUEUED_CALLS", "10")
    async with xipc.aio.connect() as bus:
        sample = await bus.target("sample")
        held = [await sample.hold.start() for _ in range(10)]
        while (await sample.history()).held < 10:
            pass
        await sample.note(number=2)
        assert await code_of(sample.note.with_timeout(0.05).start(number=3)) == 211
        starting = asyncio.create_task(sample.note.start(number=4))
        await sample.release()
        await asyncio.gather(*held, await starting)
        assert (await sample.history()).numbers == [2, 4]


@on_asyncio
async def test_map_finishes_the_calls_before_one_that_does_not_fit(server):
    async with xipc.aio.connect() as bus:
        sample = await bus.target("sample")
        replies = sample.note.map({"number": number} for number in [*range(30), -1, 30])
        assert [(await anext(replies)).number for _ in range(30)] == list(range(30))
        with pytest.raises(ValueError, match="number does not fit"):
            await anext(replies)
        assert (await sample.history()).numbers == list(range(30))


@on_asyncio
async def test_closing_does_not_wait_for_cancelled_calls(server, caplog):
    bus = await xipc.aio.connect()
    sample = await bus.target("sample")
    (await sample.hold.start()).cancel()

    async def consume():
        async for _ in sample.hold.map([{}] * 5):
            pass

    with contextlib.suppress(asyncio.TimeoutError):
        await asyncio.wait_for(consume(), 0.05)
    await bus.close(60)
    assert caplog.text == ""


@on_asyncio
async def test_an_async_handler_fails_as_a_plain_one_does(xipc_finder, xif, caplog):
    async def note(number):
        await asyncio.sleep(0)
        return 10 // number

    async with xipc.aio.connect() as bus:
        await bus.serve(xif, {"note": note})
        own = await bus.target(bus.instance_name)
        assert await code_of(own.note(number=0)) == xipc.Code.COMMAND_FAILED
        assert (await own.note(number=5)).number == 2
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]


@on_asyncio
async def test_closing_ends_calls_handlers_and_watches(xipc_finder, xif):
    entered, cancelled = asyncio.Event(), asyncio.Event()

    async def hold():
        entered.set()
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    bus = await xipc.aio.connect()
    await bus.serve(xif, {"hold": hold})
    own = await bus.target(bus.instance_name)
    call, events = await own.hold.start(), bus.watch("nobody")
    await entered.wait()
    await bus.close(0)
    assert await code_of(call) == xipc.Code.ABORTED
    await cancelled.wait()
    assert [event async for event in events] == []
    with pytest.raises(RuntimeError, match="closed"):
        await own.hold()


@on_asyncio
async def test_a_watch_tells_births_and_deaths(server):
    async with xipc.aio.connect() as bus:
        with bus.watch("sample") as events:
            birth = await events.get()
            assert (birth.is_birth, birth.class_name) == (True, "sample")
            assert await code_of(events.get(0.01)) == xipc.Code.TIMED_OUT
            server.kill()
            assert await anext(aiter(events)) == birth._replace(is_birth=False)


def test_a_bus_refuses_another_loop(xipc_finder):
    async def connect():
        bus = await xipc.aio.connect()
        return await bus.target("finder")

    finder = asyncio.run(connect())
    with pytest.raises(RuntimeError, match="event loop"):
        asyncio.run(finder.get_xrl_targets())
