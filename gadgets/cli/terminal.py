"""Output for people at a terminal."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from models.progress import Progress


def printable(text: str) -> str:
    r"""Spell out what a terminal would obey or cannot show.

    >>> printable("a\x1b[31m")
    'a\\x1b[31m'
    """
    spelt = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return spelt.encode(encoding, "backslashreplace").decode(encoding)


def note(line: str) -> None:
    print(printable(line), file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Shown only at a terminal, and only for work that takes long enough to notice."""
    from tqdm import tqdm

    with tqdm(desc=title, disable=None, delay=0.5, leave=False) as bar:

        def progress(done: int, total: int, _value: float | None = None) -> None:
            bar.total = total or None
            bar.update(done - bar.n)

        yield progress


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from tabulate import tabulate

    cells = [[printable(cell) for cell in row] for row in rows]
    print(tabulate(cells, [printable(header) for header in headers], disable_numparse=True))
