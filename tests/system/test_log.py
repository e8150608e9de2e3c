"""Logs as JSON."""

import json


def test_each_line_of_a_json_log_is_an_object_with_the_text_as_it_was(rowcast, source, target):
    for program in rowcast.programs:
        program.configure("log_format = json")
    name = 'a\\ "b"\né'
    source.sql('create table "' + name.replace('"', '""') + '" (id int primary key)')
    source.sql("create table keyless (id int)")
    rowcast.start()
    rowcast.settle()
    lines = [json.loads(line) for program in rowcast.programs for line in program.log.splitlines()]
    assert all({"time", "level", "message"} <= line.keys() for line in lines)
    assert any(
        'a\\ ""b""\né' in line["message"] and line["subject"] == "main"
        for line in lines
        if "subject" in line
    )
    assert any(line["level"] == "error" and "hint" in line for line in lines)
