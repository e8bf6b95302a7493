"""The commands, beside the cost of importing the libraries that they avoid."""

import subprocess
import sys

from benchmarks.harness import ROOT, THETALAB
from benchmarks.timing import Trial, clocked, medians, report


def _command(*words: str) -> Trial:
    return clocked(lambda: subprocess.run(words, check=True, capture_output=True))


def run() -> None:
    reference = str(ROOT / "tests" / "reference" / "cpt.model.json")
    fractions = str(ROOT / "models" / "examples" / "fractions.json")
    trials = {
        "import pgmpy's inference": _command(sys.executable, "-c", "import pgmpy.inference"),
        "thetalab --help": _command(*THETALAB, "--help"),
        "thetalab cpt, 240 nodes": _command(*THETALAB, "cpt", reference, "--json"),
        "thetalab infer, 48 nodes": _command(*THETALAB, "infer", fractions, "-e", "addLike=Right"),
    }
    report("Whole command", medians(trials, rounds=5))
