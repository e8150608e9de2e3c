"""Admins on other machines."""

import json
import re

from harness import run


def test_an_admin_works_from_afar_and_each_action_is_logged_with_its_name(rowcast):
    credentials = rowcast.folder / "dba.cred"
    rowcast.cli("enroll", "admin", "dba", "--out", credentials)
    rowcast.hub.start()
    remote = {
        "ROWCAST_HUB": rowcast.hub.address,
        "ROWCAST_CREDENTIALS": str(credentials),
        "SUDO_USER": "ops",
    }

    def dba(*words, status=0):
        return run("rowcast", *words, env=remote, status=status, cwd=rowcast.folder)

    dba("enroll", "target", "mart", "--tables", "*", "--out", "mart.cred")
    dba("pause", "mart")
    dba("revoke", "nobody", status=2)
    status = json.loads(dba("status", "--json").stdout)
    assert status["admins"] == [{"name": "dba", "revoked": False}] and len(status["targets"]) == 1
    assert "hub's machine" in dba("backup", "copy", status=2).stderr
    assert "of the target mart" in dba("status", "--credentials", "mart.cred", status=None).stderr
    dba("remove", "dba")
    assert "refuses the credentials" in dba("status", status=3).stderr
    actions = re.findall(r"(\w[\w ]*) by (\w+) \((.*?)@.*\): rowcast (\S+)", rowcast.hub.log)
    assert [(action, admin, command) for action, admin, _, command in actions] == [
        ("enroll", "admin", "-c"),
        ("enroll", "dba", "enroll"),
        ("pause", "dba", "pause"),
        ("refused revoke", "dba", "revoke"),
        ("remove", "dba", "remove"),
    ]
    assert actions[1][2].startswith("ops as ")
    rowcast.hub.restart()
    rowcast.cli("status")
    assert rowcast.hub.log.count("while no hub ran") == 1
