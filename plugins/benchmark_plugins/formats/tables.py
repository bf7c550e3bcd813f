"""Tables with one row for each step."""

import csv
import re
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any, Literal

import numpy as np

from benchmark import Array, Columns, Format, InputError, Log, check_size
from benchmark_plugins.formats.decimals import MARKS, plain_numbers, settle_mark, shown_mark

SEPARATORS = ",;\t|"
FIRST_LINES = 50


@dataclass(frozen=True)
class CSV(Format):
    """Text with a header, and a row for each step."""

    suffixes = (".csv", ".tsv")

    columns: Columns = Columns()
    decimal: Literal["point", "comma"] | None = None

    def read(self, path: Path) -> Log:
        check_size(path.stat().st_size)
        try:
            with path.open(encoding="utf-8-sig") as file:
                lines = list(islice(file, FIRST_LINES))
            separator, above, names = _find_header(lines)
            mark = MARKS[self.decimal] if self.decimal else _find_mark(path, separator, above, lines[above + 1 :])
            frame = _parse(path, separator, above, decimal=mark)
        except UnicodeError:
            raise InputError("it is not UTF-8 text: save it as CSV UTF-8") from None
        if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
            raise InputError(f"two columns are named {repeated[0]!r}: rename one")
        if frame.empty:
            raise InputError("it has a header and no rows: log at least one step")
        frame = frame.dropna(how="all").dropna(axis=1, how="all")
        table = {str(name).strip(): plain_numbers(frame[name].to_numpy(), mark) for name in frame}
        return self.columns.read(table, untyped=True)


def _find_mark(path: Path, separator: str, above: int, first_rows: list[str]) -> str:
    """The first rows nearly always show it, which spares reading the whole file as text."""
    if mark := shown_mark(cell for row in csv.reader(first_rows, delimiter=separator) for cell in row):
        return mark
    if separator == "," and b'"' not in path.read_bytes():  # no cell can hold a comma
        return "."
    text = _parse(path, separator, above, dtype=str)
    # Between commas, 1.200 is what any program writes for a fraction.
    wanted = "," if separator == "," else ""
    return settle_mark({name: [cell for cell in text[name].dropna().unique() if wanted in cell] for name in text})


def _parse(path: Path, separator: str, above: int, **options: Any) -> Any:
    """pandas reads a path in parts, on several cores. A column whose parts differ in type needs it whole."""
    import pandas

    read = partial(pandas.read_csv, sep=separator, skipinitialspace=True, index_col=False, **options)
    if not above:
        with warnings.catch_warnings(action="error", category=pandas.errors.DtypeWarning), suppress(Warning):
            return read(path, encoding="utf-8-sig")
    with path.open(encoding="utf-8-sig") as file:
        for _ in range(above):
            file.readline()
        return read(file, low_memory=False)


def _find_header(lines: list[str]) -> tuple[str, int, list[str]]:
    """The separator, the number of lines above the header, and its names. A title names fewer columns than it."""

    def names(line: str, separator: str) -> list[str]:
        return [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]

    def count(choice: tuple[int, str]) -> int:
        return sum(bool(re.match(r"[^\W\d]", name)) for name in names(lines[choice[0]], choice[1]))

    choices = list(product(range(len(lines)), SEPARATORS))
    if not choices or count(best := max(choices, key=count)) < 2:
        raise InputError("it has no header: name the columns in a first row, with commas between them")
    return best[1], best[0], names(lines[best[0]], best[1])


@dataclass(frozen=True)
class Parquet(Format):
    """Parquet, with a row for each step."""

    suffixes = (".parquet", ".pq")

    columns: Columns = Columns()

    def read(self, path: Path) -> Log:
        import pyarrow.parquet

        file = pyarrow.parquet.ParquetFile(path, memory_map=True)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        counts = [group.column(column).num_values for group in groups for column in range(group.num_columns)]
        check_size(max(4 * sum(counts), sum(group.total_byte_size for group in groups)))
        table = file.read().flatten()
        # A blank turns a column of integers into floats, here or in the DataFrame that was saved.
        untyped = any(column.null_count for column in table.columns)
        return self.columns.read({name: _to_numpy(table[name]) for name in table.column_names}, untyped=untyped)


def _to_numpy(column: Any) -> Array:
    """Lists of one length become an axis."""
    import pyarrow.compute

    if hasattr(column.type, "value_field") and not column.null_count:
        lengths = np.asarray(pyarrow.compute.list_value_length(column))
        if len(lengths) and not np.ptp(lengths):
            values = _to_numpy(pyarrow.compute.list_flatten(column))
            return values.reshape(len(column), lengths[0], *values.shape[1:])
    return column.to_numpy()
