"""A bus in the life of a real program: workers, other event loops, exits and deadlocks."""

import asyncio
import gc
import os
import threading
import time

import pytest
import xipc
import xipc.aio


def until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_worker_does_not_keep_a_dead_service_registered(bus, start):
    script = """
        import multiprocessing, os, warnings, xipc
        warnings.simplefilter("ignore", DeprecationWarning)
        bus = xipc.connect("service")
        multiprocessing.get_context("fork").Process(target=os.read, args=(os.dup(0), 1)).start()
        print("ready")
        bus.run()
    """
    with bus.watch("service") as events:
        service = start("-c", script)
        assert service.stdout.readline() == "ready\n"
        assert events.get(30).is_birth
        service.kill()
        assert not events.get(30).is_birth


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("gevent", "import gevent.monkey; gevent.monkey.patch_all()"),
        ("eventlet", "import eventlet; eventlet.monkey_patch()"),
    ],
)
def test_green_threads_are_refused_by_name_with_nothing_changed(start, name, patch):
    script = f"""
        {patch}
        import os, signal, xipc
        before = os.listdir("/proc/self/fd")
        try:
            xipc.connect()
        except xipc.SetupError as error:
            print(error)
        print(signal.pthread_sigmask(signal.SIG_BLOCK, []), os.listdir("/proc/self/fd") == before)
    """
    output, errors = start("-c", script).communicate(timeout=60)
    if f"No module named '{name}'" in errors:
        pytest.skip(f"{name} is not installed")
    assert f"which {name} has patched" in output
    assert output.endswith("set() True\n")


def test_short_deadlines_pass_on_uvloop(server):
    async def main():
        faults = []
        asyncio.get_running_loop().set_exception_handler(lambda _, fault: faults.append(fault))
        async with xipc.aio.connect() as bus:
            sample = await bus.target("sample")
            for step in range(100):
                with pytest.raises(xipc.Error, match="211"):
                    await sample.hold.with_timeout(step / 50_000)()
        assert faults == []

    loop = pytest.importorskip("uvloop").new_event_loop()
    loop.run_until_complete(main())
    loop.close()


def test_a_last_call_at_exit_is_made_and_the_socket_is_then_removed(sample, start, tmp_path):
    script = f"""
        import atexit, os
        os.environ["XIPC_RUNTIME_DIR"] = {str(tmp_path)!r}
        atexit.register(lambda: bus.target("sample").note(number=7))
        import xipc
        bus = xipc.connect()
    """
    assert start("-c", script).communicate(timeout=60) == ("", "")
    assert sample.history().numbers == [7]
    assert list(tmp_path.iterdir()) == []


def test_a_bus_that_is_dropped_is_freed_despite_its_calls_and_handlers(server, xif):
    def use_and_drop():
        bus = xipc.connect("dropped")
        bus.serve(xif, {"release": bus.stop})
        bus.target("sample").hold.start()

    def holdings():
        gc.collect()
        return threading.active_count(), len(os.listdir("/proc/self/fd"))

    before = holdings()
    use_and_drop()
    until(lambda: all(now <= then for now, then in zip(holdings(), before, strict=True)))


CLOSING = {
    "blocking": """
        with xipc.connect("closing") as bus:
            bus.serve(xif, {"note": lambda number: bus.close(3600) or number})
            print("ready")
            bus.run()
    """,
    "asyncio": """
        async def main():
            async def note(number):
                await bus.close(3600)
                return number
            async with xipc.aio.connect("closing") as bus:
                await bus.serve(xif, {"note": note})
                print("ready")
                await bus.run()
        asyncio.run(main())
    """,
}


@pytest.mark.parametrize("kind", CLOSING)
def test_a_handler_may_close_its_bus_and_its_reply_is_sent(bus, start, xif, kind):
    preface = f"\n        import asyncio, xipc, xipc.aio; xif = {str(xif)!r}"
    service = start("-c", preface + CLOSING[kind])
    assert service.stdout.readline() == "ready\n"
    assert bus.target("closing").note(number=3).number == 3
    assert service.communicate(timeout=60) == ("", "")


def test_services_that_wait_for_each_other_say_so_until_that_ends(bus, start, xif):
    script = f"""
        import sys, xipc
        with xipc.connect(sys.argv[1]) as bus:
            def release():
                print("asked")
                input()
                bus.target(sys.argv[2]).history()
            bus.serve({str(xif)!r}, dict(release=release, history=lambda: dict(numbers=[], held=0)))
            print("ready")
            bus.run()
    """
    services = [start("-c", script, *names) for names in (("one", "two"), ("two", "one"))]
    assert [service.stdout.readline() for service in services] == ["ready\n"] * 2
    one, two = bus.target("one"), bus.target("two")
    calls = [one.release.start(), two.release.start()]
    for service in services:
        assert service.stdout.readline() == "asked\n"
    for service in services:
        print(file=service.stdin, flush=True)
    until(lambda: one.get_status().status == two.get_status().status == xipc.Status.NOT_READY)
    assert "a handler does not return" in one.get_status().reason

    services[1].kill()
    for call in calls:
        with pytest.raises(xipc.Error):
            call.result()
    until(lambda: one.get_status().status == xipc.Status.READY)


def test_a_watch_suits_async_with(server, xif):
    async def main():
        async with xipc.aio.connect() as bus:
            async with bus.watch("sample") as events:
                assert (await events.get(30)).is_birth
            with pytest.raises(xipc.Error, match="closed"):
                await events.get(30)
            assert (await (await bus.target("sample", xif)).note(number=2)).number == 2

    asyncio.run(main())


def test_calls_go_over_tls_beside_pythons_own_openssl(start, tmp_path, monkeypatch):
    key = tmp_path / "key"
    key.touch(0o600)
    key.write_text(f"test:{os.urandom(32).hex()}\n")
    monkeypatch.setenv("XIPC_KEY_FILE", str(key))
    monkeypatch.setenv("XORP_FINDER_CLIENT_ADDRESS", "127.0.0.1")
    monkeypatch.setenv("XORP_PF", "tls")
    script = """
        import ssl, xipc
        ssl.create_default_context()
        bus = xipc.connect("secure")
        print("ready")
        bus.run()
    """
    assert start("-c", script).stdout.readline() == "ready\n"
    with xipc.connect(timeout=60) as bus:
        assert bus.target("secure").get_connection_page(after=0).families == ["tls"]
