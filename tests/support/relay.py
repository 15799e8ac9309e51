"""A TCP relay on loopback, which a test can slow down, cut or make unfaithful."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, port, change=lambda data: data):
        """`change` gets each piece on its way to `port`, and gives what is passed on."""
        self._far_port = port
        self._change = change
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        self._replies_may_pass = threading.Event()
        self._replies_may_pass.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.hang_up()

    def hang_up(self):
        """Ends the connections that are open. New ones are taken."""
        while self._sockets:
            with self._sockets.pop() as connection, contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @contextlib.contextmanager
    def holding_replies(self):
        self._replies_may_pass.clear()
        try:
            yield
        finally:
            self._replies_may_pass.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self._far_port))
                self._sockets += [near, far]
                for way in ((near, far, self._change), (far, near, self._when_allowed)):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _when_allowed(self, data):
        self._replies_may_pass.wait()
        return data

    @staticmethod
    def _carry(source, sink, change):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(change(data))
            sink.shutdown(socket.SHUT_WR)
