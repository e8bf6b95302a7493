"""The commands, beside the cost of importing the libraries that they avoid."""

import sys

from benchmarks.harness import ROOT, THETALAB
from benchmarks.timing import command, medians, report


def run() -> None:
    reference = str(ROOT / "tests" / "reference" / "cpt.model.json")
    fractions = str(ROOT / "models" / "examples" / "fractions.json")
    trials = {
        "import pgmpy's inference": command(sys.executable, "-c", "import pgmpy.inference"),
        "thetalab --help": command(*THETALAB, "--help"),
        "thetalab cpt, 240 nodes": command(*THETALAB, "cpt", reference, "--json"),
        "thetalab infer, 48 nodes": command(*THETALAB, "infer", fractions, "-e", "addLike=Right"),
    }
    report("Whole command", medians(trials, rounds=5))
