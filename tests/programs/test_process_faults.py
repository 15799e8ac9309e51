"""Whole processes that die, stop, run out of descriptors or never read."""

import contextlib
import resource
import socket
import time

import pytest

from tests.support import procfs
from tests.support.puppet import FAMILIES, Puppet, echoed_on
from tests.support.rig import BUILD_DIR, eventually

# Errors take milliseconds. This bound only shows that no keepalive was needed, which takes 20 s.
PROMPT_SECONDS = 5

each_family = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture
def finder(rig):
    return rig.start_finder()


def start_pair(rig, family):
    caller, target = Puppet(rig, "caller", family), Puppet(rig, "target", family)
    return caller.ready(), target.ready()


def connect_on_every_family(rig):
    """Returns one caller, and a target of each family with which it has a call pending."""
    caller = Puppet(rig, "caller", "seqpacket")
    targets = {family: Puppet(rig, f"target_{family}", family) for family in FAMILIES}
    caller.ready()
    for family, target in targets.items():
        assert caller.echo(target.ready()) == echoed_on(family)
        caller.hold(target)
    return caller, targets


def wait_for_holdings(process, expected):
    eventually(lambda: procfs.holdings(process.pid) == expected, "descriptors to be closed")


@each_family
def test_a_killed_target_fails_each_call_promptly_and_leaks_nothing(
    rig, finder, family, record_property
):
    caller, target = start_pair(rig, family)
    before = procfs.holdings(caller.pid)
    assert caller.echo(target) == echoed_on(family)
    caller.hold(target, calls=3)

    killed = time.monotonic()
    target.kill()
    assert [caller.next_ending().code for _ in range(3)] == [210] * 3
    seconds = time.monotonic() - killed
    record_property("seconds_until_errors", seconds)
    assert seconds < PROMPT_SECONDS
    wait_for_holdings(caller, before)

    assert caller.echo(Puppet(rig, "target", family).ready()) == echoed_on(family)


@each_family
def test_a_killed_caller_is_noticed_promptly_and_leaks_nothing(
    rig, finder, family, record_property
):
    caller, target = start_pair(rig, family)
    before = procfs.holdings(target.pid)
    assert caller.echo(target) == echoed_on(family)
    caller.hold(target, calls=3)
    assert procfs.holdings(target.pid) > before

    killed = time.monotonic()
    caller.process.kill()
    wait_for_holdings(target, before)
    seconds = time.monotonic() - killed
    record_property("seconds_until_closed", seconds)
    assert seconds < PROMPT_SECONDS


@each_family
def test_writing_to_a_killed_caller_raises_no_sigpipe(rig, finder, family):
    caller, target = start_pair(rig, family)
    before = procfs.holdings(target.pid)
    assert caller.call("target/puppet/0.1/inflate?size:u32=1").code == 100
    with procfs.stopped(target.pid):
        send_and_flush(caller, ["target/puppet/0.1/inflate?size:u32=1000000"] * 3)
        caller.kill()
    wait_for_holdings(target, before)
    assert Puppet(rig, "next", family).ready().echo(target) == echoed_on(family)


def send_and_flush(caller, xrls):
    """The finder's answer comes after the caller has had its turn to write them, as a batch."""
    caller.send("\n".join(xrls))
    assert caller.call("finder/common/0.1/get_target_name").text == "name:txt=finder"


def test_calls_go_on_without_the_finder_and_registrations_return_with_it(rig, finder):
    caller, targets = connect_on_every_family(rig)
    finder.kill()
    finder.wait()
    eventually(lambda: caller.events("finder")[-1] == "lost", "the caller to miss the finder")
    for family, target in targets.items():
        assert caller.echo(target) == echoed_on(family)
    assert caller.call("target_x/puppet/0.1/get_pid").code == 200

    rig.start_finder()
    newcomer = Puppet(rig, "newcomer", "seqpacket").ready()
    for family, target in targets.items():
        eventually(lambda t=target: t.events("finder") == ["ready", "lost", "ready"], "a return")
        assert newcomer.echo(target) == caller.echo(target) == echoed_on(family)


def test_processes_stopped_past_every_timeout_do_not_blame_their_peers(rig):
    rig.env |= {
        "XORP_SENDER_KEEPALIVE_TIME": "1",
        "XORP_LISTENER_KEEPALIVE_TIMEOUT": "3",
        "XIPC_FINDER_QUIET_TIME_MS": "500",
        "XIPC_FINDER_REPLY_TIMEOUT_MS": "2000",
        "XIPC_FINDER_CLIENT_TIMEOUT_MS": "2000",
    }
    finder = rig.start_finder()
    caller, targets = connect_on_every_family(rig)
    puppets = [caller, *targets.values()]
    with procfs.stopped(finder.pid, *(puppet.pid for puppet in puppets)):
        time.sleep(3.5)

    # A call that had been held would end first, if its connection had been dropped.
    for family, target in targets.items():
        assert caller.echo(target) == echoed_on(family)
    assert [puppet.events("finder") for puppet in puppets] == [["ready"]] * len(puppets)
    assert [child.errors() for child in rig.children] == [""] * len(rig.children)


def test_steps_of_the_wall_clock_change_nothing(rig):
    if BUILD_DIR.name in ("asan", "tsan"):
        pytest.skip("nothing may be loaded before a sanitizer")
    rig.env["LD_PRELOAD"] = str(BUILD_DIR / "tests/plugins/jumping_clock.so")
    assert abs(int(rig.run("/bin/date", "+%s").stdout) - time.time()) > 80_000
    rig.start_finder()
    caller, targets = connect_on_every_family(rig)
    # An idle process wakes only for its tick, at which it judges its peers.
    awaited = {child.pid: procfs.context_switches(child.pid) + 3 for child in rig.children}
    eventually(lambda: all(procfs.context_switches(p) >= awaited[p] for p in awaited), "ticks")

    for family, target in targets.items():
        assert caller.echo(target) == echoed_on(family)
    assert [child.errors() for child in rig.children] == [""] * len(rig.children)


def test_targets_that_stay_stopped_fail_their_calls_and_serve_again_later(rig, finder):
    rig.env["XORP_SENDER_KEEPALIVE_TIME"] = "1"
    caller, targets = connect_on_every_family(rig)
    with procfs.stopped(*(target.pid for target in targets.values())):
        for _ in targets:
            ending = caller.next_ending()
            assert (ending.code, ending.text) == (210, "the peer does not answer keepalives")
    for family, target in targets.items():
        assert caller.echo(target) == echoed_on(family)


@contextlib.contextmanager
def descriptors_limited(pid, spare):
    if procfs.is_sanitized(pid):
        pytest.skip("UBSan opens a pipe to check a pointer, and blames the pointer if it cannot")
    in_use = procfs.descriptors(pid)
    free = [number for number in range(3, max(in_use) + spare + 2) if number not in in_use]
    before = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (free[spare], before[1]))
    yield
    resource.prlimit(pid, resource.RLIMIT_NOFILE, before)


def assert_accepting_pauses(process):
    def rests():
        before = procfs.cpu_seconds(process.pid)
        time.sleep(0.5)
        return procfs.cpu_seconds(process.pid) - before < 0.05

    eventually(lambda: "Too many open files" in process.errors(), "accepting to fail")
    # A virtual machine's stall is charged to whoever was running, so one restful stretch is proof.
    assert rests() or rests()
    assert len(process.errors().splitlines()) == 1


@each_family
def test_a_target_out_of_descriptors_pauses_and_recovers(rig, finder, family):
    early, target = start_pair(rig, family)
    late = Puppet(rig, "late", family).ready()
    assert early.echo(target) == echoed_on(family)
    with descriptors_limited(target.pid, spare=0):
        late.send("target/puppet/0.1/echo?word:txt=hello")
        assert_accepting_pauses(target.process)
        assert early.echo(target) == echoed_on(family)
        assert not late.has_ending()
    assert late.next_ending() == echoed_on(family)


@pytest.mark.parametrize("family", ["p", "s"])
@pytest.mark.parametrize("short", ["caller", "target"])
def test_with_one_descriptor_left_a_call_falls_back_to_the_socket(rig, finder, family, short):
    caller, target = start_pair(rig, family)
    with descriptors_limited((caller if short == "caller" else target).pid, spare=1):
        assert caller.echo(target) == echoed_on("x")
    assert "falling back to unix" in caller.process.errors()


@each_family
def test_a_caller_out_of_descriptors_says_so_and_recovers(rig, finder, family):
    caller, target = start_pair(rig, family)
    with descriptors_limited(caller.pid, spare=0):
        ending = caller.echo(target)
    assert ending.code == 210
    assert "Too many open files" in ending.text
    assert caller.echo(target) == echoed_on(family)


def test_a_finder_out_of_descriptors_pauses_and_recovers(rig, finder):
    caller, target = start_pair(rig, "x")
    with descriptors_limited(finder.pid, spare=4):
        with contextlib.ExitStack() as crowd:
            for _ in range(10):
                crowd.enter_context(socket.create_connection(("127.0.0.1", rig.port)))
            late = Puppet(rig, "late")
            assert_accepting_pauses(finder)
            assert caller.echo(target) == echoed_on("x")
            assert late.events("finder") == []
        assert late.ready().echo(target) == echoed_on("x")


@each_family
def test_a_caller_that_never_reads_costs_its_target_under_32_mib(rig, finder, family):
    calls, reply_size = 100, 1_000_000
    deaf, target = start_pair(rig, family)
    other = Puppet(rig, "other", family).ready()
    assert deaf.call("target/puppet/0.1/inflate?size:u32=1").family == FAMILIES[family]
    before_kib = procfs.status_number(target.pid, "VmRSS")

    with contextlib.ExitStack() as while_deaf:
        with procfs.stopped(target.pid):
            send_and_flush(deaf, [f"target/puppet/0.1/inflate?size:u32={reply_size}"] * calls)
            while_deaf.enter_context(procfs.stopped(deaf.pid))
        for _ in range(5):
            assert other.echo(target) == echoed_on(family)
        served = other.call("target/xipc_inspect/0.1/get_connection_page?after:u64=0").text
        assert any(int(size) > reply_size for size in column(served, "queued_bytes"))

    assert [deaf.next_ending().code for _ in range(calls)] == [100] * calls
    if not procfs.is_sanitized(target.pid):
        assert procfs.status_number(target.pid, "VmHWM") - before_kib < 32 * 1024


@each_family
def test_a_caller_that_never_reads_its_deferred_replies_pays_at_the_limit(rig, finder, family):
    rig.env["XIPC_MAX_BUFFERED_BYTES"] = str(6 << 20)
    calls, xrl = 100, "target/puppet/0.1/inflate_later?size:u32="
    deaf, target = start_pair(rig, family)
    assert deaf.call(xrl + "1").family == FAMILIES[family]
    before_kib = procfs.status_number(target.pid, "VmRSS")

    with contextlib.ExitStack() as while_deaf:
        with procfs.stopped(target.pid):
            send_and_flush(deaf, [xrl + "1000000"] * calls)
            while_deaf.enter_context(procfs.stopped(deaf.pid))
        eventually(lambda: "has stalled" in target.process.errors(), "the caller to be dropped")
        if not procfs.is_sanitized(target.pid):
            # While TCP's buffers still grow, the caller seems to read.
            most_mib = 48 if family == "t" else 32
            assert procfs.status_number(target.pid, "VmHWM") - before_kib < most_mib * 1024

    endings = [deaf.next_ending() for _ in range(calls)]
    assert {ending.code for ending in endings} <= {100, 210}
    assert "max_buffered_bytes" in endings[-1].text
    assert deaf.call(xrl + "1").code == 100


def test_a_trickle_of_calls_does_not_keep_the_buffers_of_a_burst(rig, finder):
    # With a fixed threshold, malloc gives large blocks straight back to the kernel.
    rig.env["MALLOC_MMAP_THRESHOLD_"] = "131072"
    caller, target = start_pair(rig, "x")
    if procfs.is_sanitized(target.pid):
        pytest.skip("a sanitizer keeps freed memory")

    def size_kib():
        assert caller.echo(target) == echoed_on("x")
        return sum(procfs.status_number(each.pid, "RssAnon") for each in (caller, target))

    before = size_kib()
    assert caller.call("target/puppet/0.1/inflate?size:u32=8000000").code == 100
    eventually(lambda: size_kib() < before + 2048, "the buffers to be given back")


def column(values, name):
    members = dict(atom.split("=", 1) for atom in values.split("&"))[f"{name}:list"]
    return [member.partition("=")[2] for member in members.split(",")]


@pytest.mark.parametrize("family", ["x", "p", "s", "seqpacket"])
def test_a_start_sweeps_only_the_sockets_of_its_classes_dead(rig, finder, family):
    def owners():
        return {int(name.split(".")[2]) for name in rig.sockets()}

    dead, asleep, stranger = (Puppet(rig, name, family).ready() for name in ("kin", "kin", "other"))
    dead.kill()
    stranger.kill()
    assert owners() == {dead.pid, asleep.pid, stranger.pid}
    with procfs.stopped(asleep.pid):
        fresh = Puppet(rig, "kin", family).ready()
    assert owners() == {asleep.pid, stranger.pid, fresh.pid}
    assert fresh.call("kin/puppet/0.1/get_pid") == (100, FAMILIES[family], f"pid:i32={asleep.pid}")


def test_a_deleted_socket_keeps_its_connections_and_new_callers_take_another_way(rig, finder):
    early = Puppet(rig, "early", "t").ready()
    only_local, also_tcp = Puppet(rig, "local", "s").ready(), Puppet(rig, "both", "x,t").ready()
    assert [early.echo(only_local), early.echo(also_tcp)] == [echoed_on("s"), echoed_on("x")]
    for name in rig.sockets():
        (rig.runtime_dir / name).unlink()
    assert [early.echo(only_local), early.echo(also_tcp)] == [echoed_on("s"), echoed_on("x")]

    late = Puppet(rig, "late", "t").ready()
    assert late.echo(also_tcp) == echoed_on("t")
    ending = late.echo(only_local)
    assert ending.code == 210
    assert "is gone" in ending.text


def test_every_descriptor_is_close_on_exec(rig, finder):
    connect_on_every_family(rig)
    for child in rig.children:
        held = procfs.descriptors(child.pid)
        assert any(target.startswith("socket:") for target in held.values())
        assert [held[n] for n in held if not procfs.is_close_on_exec(child.pid, n)] == []


def test_idle_processes_only_wake_for_their_tick(rig, finder):
    def effort():
        return [(procfs.context_switches(c.pid), procfs.cpu_seconds(c.pid)) for c in rig.children]

    def excesses():
        started, before = time.monotonic(), effort()
        time.sleep(2)
        after, seconds = effort(), time.monotonic() - started
        used = [(new[0] - old[0], new[1] - old[1]) for old, new in zip(before, after, strict=True)]
        return [(switches, cpu) for switches, cpu in used if switches > 5 * seconds or cpu >= 0.03]

    connect_on_every_family(rig)
    # The first stretch may hold the end of the setting up, or a stall of the machine.
    assert excesses() == [] or excesses() == []
