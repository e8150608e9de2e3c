"""Measures Rowcast and its peers on the same work."""

import argparse
import sys
from pathlib import Path

from harness import ROOT

from .replicators import REPLICATORS
from .results import Results
from .runner import COMPARED, Runner

parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
parser.add_argument("names", nargs="*", help=", ".join([*REPLICATORS, *COMPARED]))
parser.add_argument("--scale", type=float, default=1)
parser.add_argument("--out", type=Path, default=ROOT / "build/bench")
options = parser.parse_args()
options.out.mkdir(parents=True, exist_ok=True)
runner = Runner(Results(options.out / "performance.json", options.scale))
for name in [name for name in REPLICATORS if name in options.names] or REPLICATORS:
    runner.compare(name, [name for name in COMPARED if name in options.names] or COMPARED)
sys.exit(runner.failed)
