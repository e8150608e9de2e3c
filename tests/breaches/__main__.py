"""Applies each breach to a copy of the tree, and demands that its test fails there."""

import argparse
import sys
import textwrap

from harness import ROOT

from .catalog import breaches
from .outcome import run_test
from .scratch import BuildError, Scratch


def _chosen(words):
    return [
        breach
        for breach in breaches()
        if not words
        or any(int(w) == breach.promise if w.isdigit() else w in breach.breaks for w in words)
    ]


def _try(scratch, breach, unbroken):
    """Returns whether the test caught it, and the evidence."""
    if not unbroken.passed:
        return False, f"the test does not pass without the breach:\n{unbroken}"
    try:
        scratch.become({breach.file: breach.broken_text(ROOT)})
    except (ValueError, BuildError) as error:
        return False, f"the breach cannot be built:\n{error}"
    outcome = run_test(scratch, breach.test)
    if catch := outcome.catch(breach.says):
        return True, textwrap.shorten(catch, 200)
    return False, f"the test must fail on an assertion, but:\n{outcome}"


def main():
    parser = argparse.ArgumentParser(prog="tests/breaches/run", description=__doc__)
    parser.add_argument("words", nargs="*", help="a promise's number, or a part of `breaks`")
    parser.add_argument("--list", action="store_true", help="only print them")
    arguments = parser.parse_args()
    if not (chosen := _chosen(arguments.words)):
        parser.error("no breach matches")
    if arguments.list:
        print(*(f"{breach}\n    {breach.test}" for breach in chosen), sep="\n")
        return 0

    scratch = Scratch(ROOT)
    scratch.become({})
    unbroken = {test: run_test(scratch, test) for test in {breach.test for breach in chosen}}
    missed = 0
    for breach in chosen:
        caught, evidence = _try(scratch, breach, unbroken[breach.test])
        missed += not caught
        print("caught" if caught else "MISSED", breach)
        print(textwrap.indent(evidence, "    "), flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} breaches were caught")
    return 1 if missed else 0


sys.exit(main())
