"""Which values count as 0 and which as 1. The coding is judged over the whole file, never item by item."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from models.data import cells
from models.data.reading import AmbiguityError, Answer, Meaning
from models.data.responses import Responses
from models.data.roles import MOST_VALUES
from models.data.row_doubts import ask_about_rows
from models.data.sheet import Column
from models.errors import DataError, quoted
from models.notation import counted

MISSING = -1
_BITS = {"0": 0, "1": 1, "missing": MISSING}
_PAIRS = ((0.0, 1.0), (1.0, 2.0), (-1.0, 1.0))
_CODES_FOR_MISSING = frozenset({8, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999})
_MOST_OFFERED = 6


@dataclass(frozen=True)
class Coding:
    columns: Sequence[Column]
    bits: Mapping[str, Mapping[str, int]]
    """By item and value: 0, 1 or MISSING."""
    notes: Sequence[str]

    def summary(self) -> str:
        parts = []
        for bit in (0, 1):
            values = {key for bits in self.bits.values() for key, own in bits.items() if own == bit}
            if values:
                parts.append(f"{quoted(sorted(values, key=cells.in_order), 6)} → {bit}")
        return f"Coding: {'; '.join(parts)}."


def item_columns(responses: Responses) -> list[Column]:
    """SPSS files often have 1 for yes and 2 for no, so labels that say which is which come before the numbers.

    Where the labelled items agree, the same numbers mean the same in items without labels.
    """
    columns = responses.columns("item")
    said = {column.name: words for column in columns if (words := _yes_and_no(column))}
    codings = {frozenset((value, cells.WORDS[word]) for value, word in words.items()) for words in said.values()}
    shared = next(iter(said.values())) if len(codings) == 1 else {}
    for column in columns if shared else ():
        if not column.labels and column.variety <= MOST_VALUES and cells.numbers(column.tally) <= cells.numbers(shared):
            said[column.name] = shared
    return [
        replace(column, labels={**column.labels, **said[column.name]}).labelled() if column.name in said else column
        for column in columns
    ]


def _yes_and_no(column: Column) -> dict[str, str]:
    """The word that each label starts with, as in "No, never", if that makes one value yes and one no."""
    words = {value: re.split(r"[,;:(]| - ", cells.key(label))[0].strip() for value, label in column.labels.items()}
    said = {value: word for value, word in words.items() if word in cells.WORDS}
    return said if {cells.WORDS[word] for word in said.values()} == {0, 1} else {}


def find_coding(responses: Responses) -> Coding:
    reading, columns = responses.reading, item_columns(responses)
    if not columns:
        raise DataError("No column holds responses to an item. Choose the columns that do.")
    ask_about_rows(responses, columns)
    given = dict.fromkeys(cells.MISSING, MISSING) | {key: _BITS[meaning] for key, meaning in reading.meanings.items()}
    values = {column.name: column.tally.keys() - given.keys() for column in columns}
    numbers = {name: cells.numbers(keys) for name, keys in values.items()}
    pair = _pair(list(numbers.values()))
    known = _words(set().union(*values.values())) | {cells.text_of(value): bit for bit, value in enumerate(pair)}
    ratings = [column for column in columns if _is_rating(numbers[column.name], pair)]
    if ratings and reading.cut is None:
        _ask_for_cut(responses, ratings, numbers, is_all=len(ratings) == len(columns))

    bits, notes, moved = {}, [], []
    if labelled := next((column for column in columns if column.labels), None):
        labels = (f'{value} is "{label}"' for value, label in list(labelled.labels.items())[:_MOST_OFFERED])
        notes.append(f'By the labels of "{labelled.name}", {", ".join(labels)}.')
    scale = _scale(set().union(*(numbers[column.name] for column in ratings)))
    for column in columns:
        own = known
        # In a file of ratings, an item that only has 4 and 5 is a rating too.
        if reading.cut is not None and (column in ratings or (scale and not numbers[column.name] <= set(pair))):
            cut = _cut(column, numbers[column.name] & scale, reading.cut)
            own = {cells.text_of(value): int(value >= cut) for value in scale}
            moved += [f'"{column.name}" at {cut:g}'] * (cut != reading.cut)
        if reading.flip:
            own = {key: 1 - bit for key, bit in own.items()}
        bits[column.name] = {key: bit for key in column.tally if (bit := given.get(key, own.get(key))) is not None}
    if moved:
        why = "Each item is cut where it splits most evenly" if reading.cut == "median" else "To leave no item constant"
        notes.append(f"{why}: {', '.join(moved[:8])}{f' and {len(moved) - 8} more' * (len(moved) > 8)}.")

    # A column of other words, such as a class or a gender, is no item, unless the user says that it is.
    answered = [column for column in columns if any(bit != MISSING for bit in bits[column.name].values())]
    chosen = {*reading.items, *reading.roles}
    foreign = [
        column
        for column in columns
        if answered
        and column not in answered
        and column.name not in chosen
        and values[column.name]
        and not numbers[column.name]
    ]
    if foreign:
        notes.append(f"Set aside, since they hold other words: {quoted([column.name for column in foreign], 6)}.")
    columns = [column for column in columns if column not in foreign]
    _ask_about_strays(responses, columns, bits, has_coding=bool(answered))
    return Coding(columns, {column.name: bits[column.name] for column in columns}, notes)


def _pair(columns: Sequence[set[float]]) -> tuple[float, ...]:
    """The two numbers that most columns have with none next to them, or else the only two that there are."""
    votes = Counter(
        (low, high)
        for numbers in columns
        for low, high in _PAIRS
        if {low, high} <= numbers and numbers.isdisjoint({low - 1, low + 1, high + 1} - {high})
    )
    pooled = set().union(*columns)
    if votes:
        return max(_PAIRS, key=votes.__getitem__)
    if len(pooled) == 2 and not pooled & _CODES_FOR_MISSING and min(pooled) >= -1:
        return tuple(sorted(pooled))
    return next((pair for pair in _PAIRS if pooled and _scale(pooled) <= set(pair)), ())


def _words(pooled: set[str]) -> dict[str, int]:
    """F means false only in a file that also has T."""
    pairs = [pair for pair in cells.WORD_PAIRS if len(pair[0]) > 1 or set(pair) <= pooled]
    return {word: cells.WORDS[word] for pair in pairs for word in pair}


def _is_rating(numbers: set[float], pair: tuple[float, ...]) -> bool:
    return len(_scale(numbers)) > 2 or (not pair and len(_scale(numbers)) > 1)


def _scale(numbers: set[float]) -> set[float]:
    """Without what looks like a code for missing: a 9, a 99 or a negative number that stands apart from the rest.

    >>> sorted(_scale({1, 2, 3, 9, 98, 99, -99})), sorted(_scale({7, 8, 9})), sorted(_scale({-2, -1, 0}))
    ([1, 2, 3], [7, 8, 9], [-2, -1, 0])
    """
    doubtful = {value for value in numbers if value in _CODES_FOR_MISSING or (value < 0 and value == int(value))}
    scale = numbers - doubtful
    for value in sorted(doubtful, key=abs):
        if {value - 1, value + 1} & scale or (-value in scale and value > -8):
            scale.add(value)
    return scale


def _cut(column: Column, present: set[float], wanted: float | str) -> float:
    """The lowest rating that counts as 1. It leaves some of the item's ratings on each side, if there are two."""
    possible = sorted(present)[1:]
    if isinstance(wanted, float):
        if not possible or min(present) < wanted <= max(present):
            return wanted
        return possible[0] if wanted <= min(present) else possible[-1]
    tally = {value: column.tally[cells.text_of(value)] for value in present}
    lean = [abs(sum(count if value >= cut else -count for value, count in tally.items())) for cut in possible]
    return possible[lean.index(min(lean))] if possible else max(present, default=0)


def _ask_for_cut(
    responses: Responses, ratings: Sequence[Column], numbers: Mapping[str, set[float]], *, is_all: bool
) -> NoReturn:
    names = [column.name for column in ratings]
    scale = sorted(_scale(set().union(*(numbers[name] for name in names))))
    cuts = scale[1:] if len(scale) <= _MOST_OFFERED + 1 else []
    answers = [Answer("Cut each item where it splits most evenly", {"cut": "median"})]
    answers += [Answer(f"Count {cut:g} and above as 1", {"cut": cut}) for cut in cuts]
    rarest = ""
    if len(scale) == 3:
        tally: Counter[str] = sum((column.tally for column in ratings), Counter())
        key = cells.text_of(scale[0]) if scale[0] < 0 else min(map(cells.text_of, scale[::2]), key=tally.__getitem__)
        answers.append(Answer(f"Treat {key} as missing", _meaning([key], "missing")))
        column = next(column for column in ratings if key in column.tally)
        rarest = f' The first {key} is in {responses.where(column, key)[1]} of "{column.name}".'
    if not is_all:
        answers.append(_leave_out(names))
    raise AmbiguityError(
        f"This analysis needs items with two values, but {quoted(names, 4)} {'go' if names[1:] else 'goes'} "
        f"from {scale[0]:g} to {scale[-1]:g}.{rarest} Where should ratings be cut?",
        answers,
    )


def _ask_about_strays(
    responses: Responses, columns: Sequence[Column], bits: Mapping[str, Mapping[str, int]], *, has_coding: bool
) -> None:
    strays = {column: odd for column in columns if (odd := column.tally.keys() - bits[column.name].keys())}
    if not strays:
        return
    keys = sorted(set().union(*strays.values()), key=cells.in_order)
    if not has_coding and len(keys) == 2:
        raise AmbiguityError(
            f"The items are coded {quoted(keys)}. Which counts as 1?",
            [Answer(f'"{high}"', {"meanings": {high: "1", low: "0"}}) for high, low in (keys, keys[::-1])],
        )
    if not has_coding:
        raise AmbiguityError(
            f"The items hold {quoted(keys)}. Which of these count as 1, and which as 0?",
            [
                Answer(f'Only "{high}" is 1', {"meanings": dict.fromkeys(keys, "0") | {high: "1"}})
                for high in keys
                if len(keys) <= _MOST_OFFERED
            ],
        )
    findings = []
    for column, own in list(strays.items())[:3]:
        key = min(own, key=cells.in_order)
        text, row = responses.where(column, key)
        findings.append(
            f'"{column.name}" has "{text}" in {row}'
            + f" and {counted(column.tally[key] - 1, 'other')}" * (column.tally[key] > 1)
        )
    more = f"; {counted(len(strays) - 3, 'more column')} too" * (len(strays) > 3)
    listed = quoted(keys, 6)
    answers = [
        Answer(f"Treat {listed} as missing", _meaning(keys, "missing")),
        Answer("Count as 0", _meaning(keys, "0")),
        Answer("Count as 1", _meaning(keys, "1")),
    ]
    raise AmbiguityError(
        f"{'; '.join(findings)}{more}. That is not in the file's coding. What does it mean?",
        answers + [_leave_out([column.name for column in strays])] * (len(strays) < len(columns)),
    )


def _meaning(keys: Iterable[str], meaning: Meaning) -> dict[str, dict[str, Meaning]]:
    return {"meanings": dict.fromkeys(keys, meaning)}


def _leave_out(names: Sequence[str]) -> Answer:
    return Answer(f"Leave out {quoted(names, 2)}", {"roles": dict.fromkeys(names, "unused")})
