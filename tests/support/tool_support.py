"""What the tests of call_xrl, xrl and tracing share."""

import json
import os
import pty
import select
import socket
import struct
import subprocess
import termios

from tests.support.rig import eventually, program_path

PING = "echo/demo/0.1/ping"
# What tool_target's awkward text becomes.
AWKWARD_ESCAPED = r'\x1b[2J\x0aforged "\ \xff\xc2\x9b\x7f caf\xc3\xa9'
AWKWARD_IN_JSON = '\x1b[2J\nforged "\\ \ufffd\x9b\x7f café'


def start_target(rig, name="echo", **options):
    target = rig.start("tool_target", name, **options)
    eventually(lambda: "ready\n" in target.output(), f"{name} to register")
    return target


def received(target):
    """The arguments of each call that tool_target has echoed."""
    return target.output().splitlines()[1:]


def is_harmless(text):
    return all(" " <= c <= "~" or c == "\n" for c in text)


def documents(text):
    assert is_harmless(text), text
    return [json.loads(line) for line in text.splitlines()]


def xrl_json(rig, *args, **options):
    done = rig.run("xrl", *args, "--json", **options)
    assert done.returncode == 0, done.stderr
    (document,) = documents(done.stdout)
    return document


def events(watcher):
    """What `xrl watch --json` has printed so far."""
    whole_lines = watcher.output().rpartition("\n")[0]
    return [(event["event"], event["class"]) for event in documents(whole_lines)]


class Terminal:
    """A program on a pseudo-terminal of 80 by 24."""

    def __init__(self, rig, program, *args):
        self.keyboard, self.device = pty.openpty()
        termios.tcsetwinsize(self.device, (24, 80))
        self.shown = ""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", program_path(program), *map(str, args)],
            env=rig.env | {"TERM": "xterm"},
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.device)

    def wait_for(self, text):
        def is_shown():
            while select.select([self.keyboard], [], [], 0)[0]:
                self.shown += os.read(self.keyboard, 65536).decode()
            return text in self.shown

        eventually(is_shown, repr(text))

    def echoes(self):
        return bool(termios.tcgetattr(self.device)[3] & termios.ECHO)


class Registrar:
    """Registers targets by hand, as XORP's do: with nothing that describes them."""

    def __init__(self, rig):
        self.socket = socket.create_connection(("127.0.0.1", rig.port), timeout=60)
        self.replies = self.socket.makefile("rb")
        self.count = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.replies.close()
        self.socket.close()

    def register(self, targets, methods, enabled=True):
        """Each target is a class and the path of its socket. Returns the instances."""
        instances, calls = [], []
        for class_name, path in targets:
            name = f"{class_name}-{self.count + len(calls):032x}@127.0.0.1"
            instances.append(name)
            calls.append(
                f"register_finder_client?instance_name:txt={name}&class_name:txt={class_name}"
                "&singleton:bool=false&in_cookie:txt="
            )
            calls += [
                f"add_xrl?xrl:txt=finder://{name}/{method}&protocol_name:txt=unix"
                f"&protocol_args:txt={str(path).replace('/', ':')}"
                for method in methods
            ]
            calls.append(
                f"set_finder_client_enabled?instance_name:txt={name}&enabled:bool={enabled}"
            )
        for start in range(0, len(calls), 500):
            self._call(calls[start : start + 500])
        return instances

    def _call(self, calls):
        messages = b""
        for call in calls:
            self.count += 1
            text = f"Finder 0.2\nMsgType x\nSeqNo {self.count}\nMsgData "
            text += f"finder://finder/finder/0.2/{call}"
            messages += struct.pack(">I", len(text)) + text.encode()
        self.socket.sendall(messages)
        for _ in calls:
            reply = self.replies.read(*struct.unpack(">I", self.replies.read(4)))
            assert b"MsgData 100 " in reply, reply
