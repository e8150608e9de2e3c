"""Runs one test in the scratch copy, and tells how it ended."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from xml.etree import ElementTree

# How pytest reports an `assert`, a wait that ran out and pytest.fail().
_ASSERTION = r"\A(assert |AssertionError|TimeoutError: waited|Failed: )"
_CRASH = r"Sanitizer|: runtime error: |exited with -\d"


@dataclass(frozen=True)
class Outcome:
    failures: list[str]  # in the test's body
    mishaps: list[str]  # skips, and errors before or after the body

    @property
    def passed(self):
        return not self.failures and not self.mishaps

    def catch(self, says):
        """The first failure that is an assertion, or matches `says`, unless a program crashed."""
        if any(re.search(_CRASH, message) for message in self.failures + self.mishaps):
            return None
        return next((text for text in self.failures if re.search(says or _ASSERTION, text)), None)

    def __str__(self):
        return "\n".join(self.failures + self.mishaps) or "it passed"


def run_test(scratch, node):
    report = scratch.build / "breach.xml"
    report.unlink(missing_ok=True)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", "--exitfirst", f"--junitxml={report}", node],
        cwd=scratch.folder,
        env=os.environ | {"ROWCAST_BIN": str(scratch.build / "bin"), "PYTHONPATH": ""},
        capture_output=True,
        text=True,
        errors="replace",
    )
    (scratch.build / "breach.log").write_text(done.stdout + done.stderr)
    if done.returncode not in (0, 1) or not report.exists():
        return Outcome([], [done.stdout + done.stderr])
    tree = ElementTree.parse(report)

    def messages(tag):
        return [element.get("message", "") for element in tree.iter(tag)]

    return Outcome(messages("failure"), messages("error") + messages("skipped"))
