"""Keeps the option tables of docs/configuration.md equal to what the programs print."""

import re

from .paths import ROOT
from .programs import run

PAGE = ROOT / "docs/configuration.md"


def current_page():
    def table(marked):
        opening, program, closing = marked.groups()
        return f"{opening}\n\n{run(program, '--reference').stdout}\n{closing}"

    marked = r"(?s)(<!-- (rowcast-\w+) --reference -->).*?(<!-- end -->)"
    page, count = re.subn(marked, table, PAGE.read_text())
    assert count == 3, "the page needs a marked table for each program"
    return page
