"""The main figures as an SVG of bar charts, each with a linear scale of its own."""

import contextlib
from xml.sax.saxutils import escape

from .replicators import REPLICATORS
from .results import NoFigure

_PANEL_WIDTH, _PANEL_HEIGHT = 440, 160
_LABELS, _LONGEST_BAR, _LINE = 80, 270, 20


def number(value):
    """Three digits, or all of those before the point."""
    return f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.3g}'):g}"


def _text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'


def _panel(goal, results):
    names = ("rowcast", *goal.peers)
    values, gaps = {}, {}
    for name in names:
        try:
            values[name] = goal.figure(results, name)
        except NoFigure as reason:
            gaps[name] = str(reason)
    unit = _LONGEST_BAR / (max(values.values(), default=0) or 1)

    better = "more" if goal.at_least else "less"
    yield _text(12, 24, f"{goal.title} ({better} is better)", 'font-weight="bold"')
    for place, name in enumerate(names):
        top, width = 36 + place * _LINE, unit * values.get(name, 0)
        colour = "#0b6bcb" if name == "rowcast" else "#aab2bb"
        yield _text(_LABELS - 6, top + 12, REPLICATORS[name].title, 'text-anchor="end"')
        yield f'<rect x="{_LABELS}" y="{top}" width="{width:.1f}" height="15" fill="{colour}"/>'
        yield _text(_LABELS + width + 6, top + 12, gaps.get(name) or number(values[name]))
    with contextlib.suppress(NoFigure):
        bound, bottom = goal.bound(results), 36 + len(names) * _LINE
        x = _LABELS + min(unit * bound, _LONGEST_BAR)
        yield f'<path d="M{x:.1f} {bottom - 3}l4 7h-8z" fill="#c2410c"/>'
        yield _text(x + 7, bottom + 8, f"goal {number(bound)}", 'fill="#c2410c"')


def draw(goals, results):
    width, height = 2 * _PANEL_WIDTH, (len(goals) + 1) // 2 * _PANEL_HEIGHT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for place, goal in enumerate(goals):
        x, y = place % 2 * _PANEL_WIDTH, place // 2 * _PANEL_HEIGHT
        lines += [f'<g transform="translate({x} {y})">', *_panel(goal, results), "</g>"]
    return "\n".join([*lines, "</svg>", ""])
