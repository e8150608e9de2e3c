"""Speaks the hub's protocol, so that a test can play an agent step by step, or break the rules."""

import configparser
import ctypes
import functools
import random
import struct
import subprocess
import tempfile

import zmq
from google.protobuf import descriptor_pb2, message_factory
from zmq.utils import z85

from .paths import ROOT
from .waiting import PATIENCE, eventually

UPSERTS, DELETES, UNREADABLE, AUDITS, ENTRIES = range(5)
OK, CATALOG_CHANGED, TAKINGS_UNKNOWN, LOST = range(4)

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
xxh3.restype = ctypes.c_uint64


def descriptors(*protos):
    """Of these files, named from the repository's root or from proto/, and of their imports."""
    with tempfile.NamedTemporaryFile() as out:
        options = ["-Iproto", "-I.", "--include_imports", f"--descriptor_set_out={out.name}"]
        subprocess.run(["protoc", *options, *protos], cwd=ROOT, check=True)
        return descriptor_pb2.FileDescriptorSet.FromString(out.read()).file


@functools.cache
def _messages():
    return message_factory.GetMessages(descriptors("link.proto"))


def kinds_of(message):
    """The alternatives in a message's one `oneof`."""
    (choice,) = _messages()[f"wire.{message}"].DESCRIPTOR.oneofs
    return {field.name for field in choice.fields}


def new_id():
    return random.randrange(1, 2**63)


def shape(table, name, **fields):
    """The table public.NAME (id, v), whose id is `table`."""
    columns = [
        {"id": i, "ordinal": i, "name": n, "type": {"name": "text"}}
        for i, n in enumerate(["id", "v"], 1)
    ]
    own = {"id": table, "schema": "public", "name": name, "columns": columns, "key_columns": 1}
    return own | fields


def chunk(table, text, kind=UPSERTS, *, scan=0, route="", moved_to=None, rows=1):
    """A sealed chunk."""
    payload = (text.encode() if isinstance(text, str) else text) + b"\n"
    moved = moved_to is not None
    labels = {"route": route.encode(), "moved_to": (moved_to or "").encode()}
    numbers = struct.pack("<7Q", table, kind, scan, moved, rows, len(payload), 0)
    checksum = 0
    for part in (numbers, *labels.values(), payload):
        checksum = xxh3(part, len(part), checksum)
    own = {"table": table, "kind": kind, "scan": scan, "moved": moved, "rows": rows}
    return own | labels | {"size": len(payload), "checksum": checksum, "payload": payload}


def finding(**fields):
    """Of a table that shape() made."""
    own = {"cut": {"number": 1}, "columns": ["id", "v"], "key_columns": 1, "digest": b"\xab\x01"}
    return own | fields


def texts(delivery):
    """The rows of a delivery, with a minus before each delete."""
    return ["-" * (c.kind == DELETES) + c.payload.decode().rstrip("\n") for c in delivery.chunks]


class Refused(Exception):
    """The hub answered with a problem."""


class Client:
    """One connection to a test's hub. `keys` is a credentials file.

    One that is `deaf` leaves replies at the hub until the test receives them.
    """

    def __init__(self, hub, keys, *, stranger=False, encrypted=True, deaf=False):
        self._deaf = deaf
        self._hub = hub
        self._keys = keys
        self._stranger = stranger
        self._encrypted = encrypted
        self._request = 0
        self._socket = None

    def _connect(self):
        file = configparser.ConfigParser()
        file.read(self._keys)
        hub_key, secret = (
            z85.encode(bytes.fromhex(file["credentials"][key])) for key in ("hub_key", "secret_key")
        )
        self._socket = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.linger = 0
        if self._deaf:
            self._socket.rcvhwm = 1
        if self._encrypted:
            secret = zmq.curve_keypair()[1] if self._stranger else secret
            self._socket.curve_serverkey = hub_key
            self._socket.curve_secretkey = secret
            self._socket.curve_publickey = zmq.curve_public(secret)
        self._monitor = self._socket.get_monitor_socket()
        self._socket.connect(self._hub.address)

    def close(self):
        """The next request connects again."""
        if self._socket:
            self._socket.disable_monitor()
            self._monitor.close(linger=0)
            self._socket.close()
        self._socket = None

    def _events(self, patience):
        while self._monitor.poll(patience * 1000):
            yield struct.unpack_from("=H", self._monitor.recv_multipart()[0])[0]

    def was_cut_off(self):
        """Whether the hub has closed the connection since this was last asked."""
        return zmq.EVENT_DISCONNECTED in self._events(0)

    def is_admitted(self):
        """Whether a new connection gets through the handshake."""
        self.close()
        self._connect()
        failures = (
            zmq.EVENT_HANDSHAKE_FAILED_AUTH
            | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
            | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
        )
        for event in self._events(PATIENCE):
            if event & (failures | zmq.EVENT_HANDSHAKE_SUCCEEDED):
                return not event & failures
        raise TimeoutError("the handshake did not end")

    def send_frames(self, *frames):
        if not self._socket:
            self._connect()
        self._socket.send_multipart(frames, copy=False)

    def send(self, version=1, **body):
        self._request += 1
        request = _messages()["wire.Request"](version=version, id=self._request, **body)
        self.send_frames(request.SerializeToString())

    def has_reply(self):
        return bool(self._socket.poll(0))

    def receive_frame(self):
        assert self._socket.poll(PATIENCE * 1000), "the hub does not answer"
        return self._socket.recv()

    def receive(self):
        """The body of the next reply."""
        reply = _messages()["wire.Reply"].FromString(self.receive_frame())
        if reply.HasField("problem"):
            raise Refused(reply.problem.message)
        return getattr(reply, reply.WhichOneof("body"))

    def call(self, **request):
        self.send(**request)
        return self.receive()

    def tell(self, **request):
        """Returns once the hub has taken the request, and does not wait for its answer."""
        self.send(**request)
        self.send(ping={})
        while self.receive().DESCRIPTOR.name != "Done":
            pass


class PlayedSource(Client):
    """A source agent with the one group `main`."""

    def announce(self, *datasets):
        self.call(announce={"groups": ["main"], "datasets": datasets})

    def open(self):
        self.announce()
        head = self.call(open={"group": "main", "reached": 2**63})
        self.head = {"number": head.position.number, "id": head.position.id}
        return head

    def next_push(self, *chunks, **cut):
        """The request that carries the next cut."""
        position = {"number": self.head["number"] + 1, "id": new_id()}
        cut = {"position": position, "parent": self.head["id"], "chunks": len(chunks)} | cut
        return {"group": "main", "cut_id": position["id"], "chunks": chunks, "cut": cut}

    def push(self, *chunks, **cut):
        """Adds a cut, and returns the hub's orders."""
        push = self.next_push(*chunks, **cut)
        orders = self.call(push=push)
        self.head = push["cut"]["position"]
        assert orders.head.id == self.head["id"]
        return orders

    def publish(self, *shapes):
        return self.push(events=[{"table": table["id"], "shape": table} for table in shapes])

    def poll(self, **state):
        return self.call(poll={"group": "main", "state": state})

    def wait_for_scans(self):
        return eventually(lambda: list(self.poll().scans), "an order to scan")

    def push_slice(self, order, text, cursor=b"more", ended=False):
        """Adds a cut with one row of an ordered scan."""
        scan = {"id": order.id, "table": order.table, "began": not order.cursor, "rows": 1}
        scan |= {"cursor": cursor, "ended": ended}
        return self.push(chunk(order.table, text, scan=order.id), slice=[scan])

    def serve(self, inquiry, answer=None, answered=0):
        """Returns Served, unless it gives a whole answer."""
        serve = {"group": "main", "inquiry": inquiry, "answered": answered, "answer": answer}
        if answer and not answer.get("pending"):
            return self.tell(serve=serve)
        return self.call(serve=serve)


class PlayedTarget(Client):
    """A target agent of the stream shop/main."""

    STREAM = {"source": "shop", "group": "main"}

    def describe(self):
        self.catalog = self.call(describe={"stream": self.STREAM})
        return self.catalog

    def join(self, **takings):
        """Takes every offer from the head on, as if it were loaded, unless `takings` say more."""
        head = self.describe().head
        self.position = {"number": head.number, "id": head.id}
        self.takings = {"tables": [offer.table.id for offer in self.catalog.offers]} | takings
        self.report()

    def next_pull(self, **fields):
        own = {"stream": self.STREAM, "position": self.position, "catalog": self.catalog.version}
        takings = {"takings": self.takings | {"settled": True}, "takings_id": new_id()}
        return own | takings | fields

    def report(self, **fields):
        """Tells the hub where it stands, and does not wait for cuts."""
        self.tell(pull=self.next_pull(**fields))

    def pull(self, **fields):
        """Returns the next delivery, and moves on as if it were applied."""
        delivery = self.call(pull=self.next_pull(**fields))
        if delivery.status in (OK, LOST):
            self.position = {"number": delivery.through.number, "id": delivery.through.id}
        return delivery

    def discover(self, *datasets):
        return self.call(discover={"datasets": datasets})

    def assignments(self):
        return list(self.discover().assignments)

    def finish(self, assignment, item=0, **report):
        """Ends an item, by default as equal."""
        report = {"finding": finding(), "final": True} | report
        self.call(report={"task": assignment.task, "item": item} | report)


class Stage:
    """Enrolls played agents at a deployment's hub, and closes their connections at the end."""

    def __init__(self, rowcast):
        self._rowcast = rowcast
        self._clients = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    def client(self, keys, kind=Client, **options):
        self._clients.append(kind(self._rowcast.hub, keys, **options))
        return self._clients[-1]

    def _enroll(self, kind, role, name, *words):
        keys = self._rowcast.folder / f"{name}.cred"
        self._rowcast.cli("enroll", role, name, *words, "--out", keys)
        return self.client(keys, kind)

    def source(self, *shapes, name="shop"):
        """Starts the hub if need be. The source's first cut publishes the shapes."""
        source = self._enroll(PlayedSource, "source", name)
        if not self._rowcast.hub.process:
            self._rowcast.hub.start()
        source.open()
        source.publish(*shapes)
        return source

    def target(self, name="mart", tables="*", routes=(), **takings):
        """A target that has joined shop/main."""
        words = [word for route in routes for word in ("--route", route)]
        target = self._enroll(PlayedTarget, "target", name, "--tables", tables, *words)
        target.join(**takings)
        return target

    def hang_up(self):
        for client in self._clients:
            client.close()

    def crash_hub(self):
        """Kills the hub and starts it again."""
        self.hang_up()
        self._rowcast.hub.kill()
        self._rowcast.hub.start()
