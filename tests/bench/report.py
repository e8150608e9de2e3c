"""Writes the results into the page, between its markers, and draws the chart."""

from harness import ROOT

from . import chart, goals
from .chart import number
from .replicators import REPLICATORS
from .results import NoFigure

PAGE = ROOT / "docs/performance.md"
_START, _END = "<!-- tests/bench/run -->\n", "<!-- end -->\n"
_VERDICT = ["goal", "bound", "Rowcast ÷ bound", "result"]


def _figure(goal, results, name):
    if name not in ("rowcast", *goal.peers):
        return ""
    try:
        return number(goal.figure(results, name))
    except NoFigure as reason:
        return str(reason)


def _verdict(goal, results):
    try:
        bound = f"{'≥' if goal.at_least else '≤'} {number(goal.bound(results))}"
        word = "reached" if goal.reached(results) else "**missed**"
        return [goal.words, bound, f"{goal.ratio(results):.2f}", word]
    except NoFigure:
        return [goal.words, "", "", "unknown"]


def _table(head, rows):
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _goals(chosen, results, names):
    head = ["", *(REPLICATORS[name].title for name in names), *_VERDICT]
    rows = [
        [goal.title, *(_figure(goal, results, name) for name in names), *_verdict(goal, results)]
        for goal in chosen
    ]
    return _table(head, rows)


def _origins(results):
    """Where each figure is from, and why each failed run has none."""
    runs, failures = {}, []
    for workload, records in sorted(results.records.items()):
        for name, record in sorted(records.items()):
            origin = (record["date"], f"`{record['commit']}`", str(record["cores"]))
            runs.setdefault(origin, {}).setdefault(REPLICATORS[name].title, []).append(workload)
            if "error" in record:
                reason = record["error"].replace("`", "'")
                failures.append(f"`{name} {workload}` failed: `{reason}`")
    rows = [
        [*origin, "; ".join(f"{title}: {', '.join(done)}" for title, done in measured.items())]
        for origin, measured in sorted(runs.items())
    ]
    return [_table(["date", "commit", "cores", "measured"], rows), *failures]


def write(results, folder):
    """Returns the text that it put between the markers."""
    parts = [
        "![Rowcast beside its peers](performance.svg)",
        _goals(goals.BESIDE_PEERS, results, list(REPLICATORS)),
        _goals(goals.ALONE, results, ["rowcast"]),
        _goals(goals.VERIFY, results, ["rowcast"]),
        _goals(goals.TOPIC, results, ["rowcast"]),
        _goals(goals.SQLSERVER, results, ["rowcast"]),
        _goals(goals.DERIVED, results, ["rowcast"]),
        _goals(goals.FLOOD, results, ["rowcast"]),
        *_origins(results),
    ]
    if results.scale != 1:
        parts.insert(0, f"**At {results.scale:g} times the stated sizes: these prove nothing.**")
    text = "\n\n".join(parts) + "\n"
    before, rest = PAGE.read_text().split(_START)
    _, after = rest.split(_END)
    (folder / PAGE.name).write_text(f"{before}{_START}{text}{_END}{after}")
    (folder / "performance.svg").write_text(chart.draw(goals.CHARTED, results))
    return text
