"""The command line: arguments, and one message for bad input."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gadgets.cli import data_options
from gadgets.cli.terminal import note
from models.errors import ThetalabError

_JSON = "print one JSON document at full precision"


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (words[0].startswith("--") and words[0] != "--help"):
        words.insert(0, "serve")
    parser = _parser()
    # argparse takes a list of names only in one piece, and leaves over any that follow an option.
    options, rest = parser.parse_known_args(words)
    if rest and ("nodes" not in options or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        options.nodes += rest
    try:
        importlib.import_module(f"gadgets.cli.{options.command}").run(options)
        sys.stdout.flush()
    except ThetalabError as error:
        for line in str(error).split("\n"):
            note(f"thetalab: {line}")
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number of 0 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="thetalab", description="Design and check assessments. With no command, starts the dashboard."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".")

    serve = command("serve", "start the dashboard")
    serve.add_argument("model", nargs="?", type=Path, metavar="MODEL", help="a model file to open")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, default=8050, help="default: %(default)s; 0 takes any free port")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")

    cpt = command("cpt", "print conditional probability tables")
    infer = command("infer", "print posterior probabilities, given findings")
    for reader in (cpt, infer):
        reader.add_argument("model", type=Path, metavar="MODEL", help="a model file")
        reader.add_argument("nodes", nargs="*", metavar="NODE", help="the nodes to print (default: all)")
        reader.add_argument("--json", action="store_true", help=_JSON)
    infer.add_argument(
        "-e",
        "--evidence",
        action="append",
        default=[],
        metavar="NODE=VALUE",
        help="a finding: a state, a number, or an interval such as 2..5, 2.. or ..5",
    )
    infer.add_argument(
        "--do",
        action="append",
        default=[],
        metavar="NODE=VALUE",
        help="set a node, cutting its incoming arrows",
    )

    infer.add_argument("--seed", type=_whole_number, default=0, help="for sampled answers (default: %(default)s)")

    patterns = command("patterns", "count response patterns, and test whether item response curves cross")
    data_options.add_to(patterns)
    patterns.add_argument("--json", action="store_true", help=_JSON)
    patterns.add_argument("--keep-order", action="store_true", help="keep the order of the file, or of --items")
    patterns.add_argument(
        "--subset", nargs="+", default=[], metavar="ITEM", help="patterns of these items, within rest-score groups"
    )
    patterns.add_argument("--model", type=Path, help="a model file, for the frequencies that it expects")
    patterns.add_argument("-o", "--output", type=Path, metavar="OUT.gv", help="write the diagrams for Graphviz")
    patterns.add_argument("--totals", nargs="+", type=int, default=[], metavar="N", help="draw only these totals")
    shown = patterns.add_mutually_exclusive_group()
    shown.add_argument("--show", choices=["observed", "all", "violations"], default="observed", help="what to draw")
    shown.add_argument("--threshold", type=int, metavar="N", help="draw the patterns seen more than N times")

    ising = command("ising", "estimate an Ising network from 0/1 data")
    data_options.add_to(ising)
    ising.add_argument("--json", action="store_true", help=_JSON)
    ising.add_argument("--gamma", default="0.25", help="for EBIC; larger gives fewer edges (default: %(default)s)")
    ising.add_argument("--rule", type=str.lower, choices=["and", "or"], default="and", help="default: %(default)s")
    ising.add_argument("--min-lambda", default="0", metavar="L", help="a lower bound on the penalty")
    ising.add_argument("--bootstrap", type=int, metavar="N", help="intervals for the edges, from N resamples")
    ising.add_argument("--stability", type=int, metavar="N", help="stability of the centralities, from N subsamples")
    ising.add_argument("--predictability", action="store_true", help="cross-validate each variable's regression")
    ising.add_argument("--seed", type=_whole_number, default=0, help="for the resamples (default: %(default)s)")
    ising.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .json fit, a .graphml graph or a .csv of edges"
    )

    score = command("score", "score each case in a file")
    calibrate = command("calibrate", "correct a model's parameters from a file of cases")
    simulate = command("simulate", "draw cases from a model, and see how well it would classify them")
    for user in (score, calibrate, simulate):
        user.add_argument("model", type=Path, metavar="MODEL", help="a model file")
    for user in (score, simulate):
        user.add_argument("-o", "--output", type=Path, metavar="OUT", help=".csv or .xlsx (default: standard output)")
    for user in (score, calibrate):
        data_options.add_to(user, "CASES")
    calibrate.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.json", help="the fitted model")
    calibrate.add_argument(
        "--fix", nargs="+", action="extend", default=[], metavar="NODE", help="hold these as they are"
    )
    calibrate.add_argument("--prior-weight", metavar="W", help="for every node, in place of those in the model")
    calibrate.add_argument("--max-steps", type=_whole_number, default=1000, metavar="N", help="default: %(default)s")
    calibrate.add_argument("--json", action="store_true", help=_JSON)
    simulate.add_argument("-n", type=int, default=1000, metavar="N", help="the number of cases (default: %(default)s)")
    simulate.add_argument("--seed", type=_whole_number, default=0, help="default: %(default)s")
    simulate.add_argument("--all", action="store_true", help="a column for every node, not only those without children")
    simulate.add_argument("--report", action="store_true", help="print each skill's accuracy, kappa and reliability")
    simulate.add_argument("--json", action="store_true", help="print that report as JSON, with confusion matrices")

    irt = command("irt", "fit an item response model to 0/1 data")
    data_options.add_to(irt)
    irt.add_argument(
        "--model", type=str.upper, choices=["1PL", "2PL", "3PL"], default="2PL", help="default: %(default)s"
    )
    for ability in ("first", "second"):
        purpose = f"for two abilities, the items that load on the {ability} (default: those not on the other)"
        irt.add_argument(f"--{ability}", nargs="+", action="extend", default=[], metavar="ITEM", help=purpose)
    irt.add_argument("-o", "--output", type=Path, metavar="OUT", help="each respondent's ability, as .csv or .xlsx")
    irt.add_argument("--json", action="store_true", help=_JSON)

    convert = command("convert", "open a model in any known format, and write it in another")
    convert.add_argument(
        "sources", nargs="+", type=Path, metavar="SOURCE", help="a file, several files, a folder or a zip"
    )
    convert.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=".json, .dne, .bif, .xmlbif, .xdsl, .net, or Peanut's tables as .xlsx or .zip",
    )
    convert.add_argument(
        "--rebuild", action="store_true", help="where a stored table and its parameters disagree, use the parameters"
    )

    worker = command("worker", "run long jobs; the dashboard starts one by itself unless THETALAB_JOBS is 0")
    worker.add_argument("--attached", action="store_true", help="stop when standard input closes")

    command("compile", "compile the numerical kernels now, which otherwise happens once, at their first use")
    command("schema", "print the JSON Schema of the model file")
    return parser
