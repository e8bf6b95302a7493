"""`thetalab convert`"""

from argparse import Namespace

from gadgets.cli.output import check_output, writing
from gadgets.cli.terminal import note
from models.exchange import files
from models.exchange.report import TITLES, Report
from models.exchange.sources import Source


def run(options: Namespace) -> None:
    check_output(options.output, files.WRITTEN_EXTENSIONS, *options.sources)
    model, report = files.read([Source(str(path), path) for path in options.sources])
    content, about_output = files.write(
        report.with_parameters(model) if options.rebuild else model, options.output.suffix.lower()
    )
    with writing(options.output) as file:
        file.write(content)
    _tell(report)
    if report.rebuilt:
        note(
            "Those nodes were rebuilt from their parameters."
            if options.rebuild
            else "--rebuild makes those nodes from their parameters."
        )
    note(f"Wrote {options.output}.")
    _tell(about_output)


def _tell(report: Report) -> None:
    for section, lines in report.sections.items():
        note(f"{TITLES[section]}:")
        for line in lines:
            note(f"  {line}")
