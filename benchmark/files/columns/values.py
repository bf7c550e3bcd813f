"""The values in a table's columns, as numbers."""

import re
from collections.abc import Mapping

import numpy as np

from benchmark.errors import InputError
from benchmark.files.columns.names import FLAGS, VECTORS
from benchmark.model.dataset import Array

TRUTH = {"true": 1, "false": 0, "yes": 1, "no": 0}
ROWS_AT_ONCE = 4_000


def join_columns(name: str, columns: list[str], table: Mapping[str, Array]) -> Array:
    parts = [table[column] if name == "episode" else _numbers(column, table[column]) for column in columns]
    if len(parts) == 1:
        return parts[0]
    if name not in VECTORS or len({len(part) for part in parts}) > 1:
        raise InputError(
            f"{', '.join(columns)} cannot be joined as the {name}: give one column, or several of one length"
        )
    # In blocks that stay in the processor's cache, since each column is scattered over all of the result.
    parts = [part.reshape(len(part), -1).T for part in parts]
    joined = np.empty((parts[0].shape[1], sum(map(len, parts))), np.result_type(*parts))
    for first in range(0, len(joined), ROWS_AT_ONCE):
        block = slice(first, first + ROWS_AT_ONCE)
        joined[block] = np.concatenate([part[:, block] for part in parts]).T
    return joined


def _numbers(column: str, values: Array) -> Array:
    """Cells may also be text, truth values, or lists as Python, NumPy or JSON print them."""
    if values.dtype.kind in "biuf":
        return values
    rows = []
    for row, cell in enumerate(values.tolist()):
        try:
            if isinstance(cell, str):
                words = cell.lower().replace("\N{MINUS SIGN}", "-")
                listed = re.match(r"\s*(\[|\(.*,)", words)  # (1.5) may be an accountant's minus
                numbers = words.strip().strip("[]()").replace(",", " ").split() if listed else [words.strip() or "nan"]
                rows.append([TRUTH[number] if number in TRUTH else float(number) for number in numbers])
            else:
                rows.append(np.ravel(np.nan if cell is None else cell).astype(float).tolist())
        except ValueError, TypeError:
            raise InputError(
                f"the column {column!r} holds {cell!r:.40} in row {row} (from 0): write a plain number"
            ) from None
    width = max(map(len, rows), default=1)
    rows = [numbers * width if len(numbers) == 1 and np.isnan(numbers[0]) else numbers for numbers in rows]
    if short := [row for row, numbers in enumerate(rows) if len(numbers) != width]:
        raise InputError(
            f"the column {column!r} holds fewer than {width} numbers in row {short[0]} (from 0): complete it"
        )
    return np.array(rows).reshape((len(rows), width) if width > 1 else -1)


def as_mark(name: str, values: Array) -> Array:
    if values.size != len(values):
        raise InputError(f"the {name} have shape {values.shape}: give one for each step, with episodes end to end")
    values = values.ravel()
    if values.dtype == bool:
        return values
    odd = (values != 0) & (values != 1) if name in FLAGS else values != values
    if odd.any():
        advice = "write 0 or 1" if name in FLAGS else "fill it in"
        raise InputError(f"the {name} column holds {values[odd.argmax()]} in row {odd.argmax()} (from 0): {advice}")
    return values > 0 if name in FLAGS else values.astype(str) if values.dtype == object else values
