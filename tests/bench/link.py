"""A poor link to the hub: a TCP proxy on loopback that delays bytes, or drops connections."""

import contextlib
import queue
import socket
import threading
import time

_LOOPBACK = "127.0.0.1"
_READ = 256 * 1024
_READS_IN_FLIGHT = 64


def _spawn(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Link:
    """Holds every byte back for half of `ping` seconds, in each direction.

    A connection is cut once `drop_after` bytes have passed in one direction.
    """

    def __init__(self, port, ping=0, drop_after=float("inf")):
        self.drops = 0
        self._reads = []  # their sizes
        self._port = port
        self._delay = ping / 2
        self._drop_after = drop_after

    def __enter__(self):
        self._listener = socket.create_server((_LOOPBACK, 0))
        self.address = f"tcp://{_LOOPBACK}:{self._listener.getsockname()[1]}"
        _spawn(self._accept)
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    @property
    def carried(self):
        """The bytes so far, in both directions."""
        return sum(self._reads)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                _spawn(self._serve, self._listener.accept()[0])

    def _serve(self, near):
        ended = threading.Event()
        with (
            contextlib.suppress(OSError),
            near,
            socket.create_connection((_LOOPBACK, self._port)) as far,
        ):
            for origin, destination in ((near, far), (far, near)):
                origin.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                in_flight = queue.Queue(_READS_IN_FLIGHT)
                _spawn(self._receive, origin, in_flight)
                _spawn(self._deliver, in_flight, destination, ended)
            ended.wait()
            for end in (near, far):
                with contextlib.suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

    def _receive(self, origin, in_flight):
        left = self._drop_after
        with contextlib.suppress(OSError):
            while left > 0 and (data := origin.recv(min(_READ, left))):
                left -= len(data)
                self._reads.append(len(data))
                in_flight.put((time.monotonic() + self._delay, data))
        if left == 0:
            self.drops += 1
        in_flight.put(None)

    def _deliver(self, in_flight, destination, ended):
        for due, data in iter(in_flight.get, None):
            time.sleep(max(0, due - time.monotonic()))
            try:
                destination.sendall(data)
            except OSError:
                ended.set()
        ended.set()
