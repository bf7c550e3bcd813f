"""A table as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

FORMULA_STARTS = tuple("=+-@\t\r")


def to_csv(lines: Sequence[Mapping[str, object]], columns: Iterable[str] | None = None) -> str:
    table: list[Iterable[object]] = [lines[0] if columns is None else columns, *(line.values() for line in lines)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_inert, line) for line in table)
    return text.getvalue()


def _inert(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
