"""Whether a point or a comma starts the decimals in a table of text. The other one then groups thousands."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from benchmark import Array, InputError

MARKS = {"point": ".", "comma": ","}
GROUPING = {
    ".": ", '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}",
    ",": ". '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}",
}
NUMBER = {
    mark: re.compile(rf"\s*[-+\N{{MINUS SIGN}}]?(\d*|[1-9]\d?\d?([{group}]\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?\s*")
    for mark, group in GROUPING.items()
}


def shown_mark(cells: Iterable[str]) -> str | None:
    """The mark that cells such as 0.5 or 1.200,5 prove, unless they prove both or neither."""
    proven = {marks[0] for cell in cells if len(marks := _possible_marks(cell)) == 1}
    return proven.pop() if len(proven) == 1 else None


def settle_mark(columns: Mapping[str, Iterable[str]]) -> str:
    """From all of a file's cells. One such as 1,200 is refused if nothing shows how to read it."""
    if mark := shown_mark(cell for cells in columns.values() for cell in cells):
        return mark
    for name, cells in columns.items():
        for cell in cells:
            if re.search(r"\d[.,]\d", cell) and len(_possible_marks(cell)) == 2:
                raise InputError(
                    f"the column {name!r} holds {cell!r}, whose mark may start decimals or group thousands: "
                    "name the file's decimal mark, as in DATA:decimal=point or DATA:decimal=comma"
                )
    return "."


def plain_numbers(values: Array, mark: str) -> Array:
    """Text as Python writes numbers. A column with a cell that is no number under this mark is left as it is."""
    if values.dtype != object or not all(NUMBER[mark].fullmatch(cell) for cell in values if isinstance(cell, str)):
        return values
    plain = str.maketrans(mark, ".", GROUPING[mark])
    return np.array([cell.translate(plain) if isinstance(cell, str) else cell for cell in values], object)


def _possible_marks(cell: str) -> list[str]:
    return [mark for mark, number in NUMBER.items() if number.fullmatch(cell)]
