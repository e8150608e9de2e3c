"""The bytes that a source and a target exchange with a new hub, from the first cut to a row."""

import json

from harness.wire import DELETES, Client, chunk, shape

from .files import freeze_files, thaw_files

_TABLE = 11
_STREAM = {"source": "shop", "group": "main"}


class _Speaker(Client):
    """Notes the last request and reply."""

    def send_frames(self, *frames):
        (self.request,) = frames
        super().send_frames(*frames)

    def receive_frame(self):
        self.reply = super().receive_frame()
        return self.reply


def _speakers(rowcast):
    return {
        name: _Speaker(rowcast.hub, rowcast.folder / f"{name}.cred") for name in ("shop", "mart")
    }


def _push(number, *chunks, **cut):
    cut |= {
        "position": {"number": number, "id": number},
        "parent": number - 1,
        "chunks": len(chunks),
    }
    return {"group": "main", "cut_id": number, "chunks": chunks, "cut": cut}


def _converse(say):
    say("shop", announce={"groups": ["main"]})
    say("shop", open={"group": "main"})
    say("shop", push=_push(1, events=[{"table": _TABLE, "shape": shape(_TABLE, "t")}]))
    catalog = say("mart", describe={"stream": _STREAM})
    rows = chunk(_TABLE, "1\ta\\tb"), chunk(_TABLE, "2", DELETES)
    say("shop", push=_push(2, *rows, bookmark=b"covered"))
    pull = {"stream": _STREAM, "position": {"number": 1, "id": 1}, "catalog": catalog.version}
    takings = {"takings": {"tables": [_TABLE], "settled": True}, "takings_id": 1}
    assert len(say("mart", pull=pull | takings).chunks) == len(rows)
    parked = [{"table": _TABLE, "key": b"1", "error": "refused", "since_cut": 2}]
    say("mart", parked={"stream": _STREAM, "listing": 1, "rows": parked, "last": True, "parked": 1})
    released = [{"table": _TABLE, "key": b"2"}]
    say("mart", parked={"stream": _STREAM, "listing": 2, "released": released, "parked": 1})
    say("shop", open={"group": "main"})


def freeze(rowcast, folder):
    rowcast.cli("enroll", "source", "shop", "--out", rowcast.folder / "shop.cred")
    rowcast.cli("enroll", "target", "mart", "--tables", "*", "--out", rowcast.folder / "mart.cred")
    freeze_files(rowcast, folder / "files")
    rowcast.hub.start()
    speakers = _speakers(rowcast)
    said = []

    def say(name, **request):
        reply = speakers[name].call(**request)
        said.append([name, speakers[name].request.hex(), speakers[name].reply.hex()])
        return reply

    _converse(say)
    for speaker in speakers.values():
        speaker.close()
    (folder / "messages.json").write_text(json.dumps(said, indent=1) + "\n")


def thaw(rowcast, folder):
    """Returns each speaker's name with its request and the reply."""
    thaw_files(rowcast, folder / "files")
    said = json.loads((folder / "messages.json").read_text())
    return [(name, *map(bytes.fromhex, messages)) for name, *messages in said]
