"""Grid maps: the paper's, one read from a text file, or one drawn at random."""

import re
from pathlib import Path

import numpy as np

from benchmark import Array, InputError

EMPTY, START, HIGH, LOW, TRAP, WALL = ".", "S", "H", "L", "T", "#"
LEGEND = "S (start), H (high target), L (low target), T (trap), # (wall) and . (empty)"
MOST_SIDE = 100
MOST_BYTES = 1_000_000
PAPER = """
    H.....
    T....L
    ...TH.
    ...T..
    ..T.L.
    S.....
"""


def read_map(path: Path) -> Array:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is too large for a map of at most {MOST_SIDE} by {MOST_SIDE} cells")
        return parse_map(path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise InputError(f"the map {path} is not UTF-8 text: save it as that") from None
    except OSError as error:
        raise InputError(f"cannot read the map {path} ({error.strerror}): check the path") from None
    except InputError as error:
        raise InputError(f"the map {path}: {error}") from None


def parse_map(text: str) -> Array:
    """The symbols by [x, y], from the bottom left. Spaces, commas or the like may stand between them."""
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(text.upper().splitlines(), start=1):
        line = re.sub(r"^[\s,;|]+|[\s,;|]+$", "", line.replace('"', ""))
        if stray := re.search(r"[^.SHLT#\s,;|]", line):
            raise InputError(f"line {number} holds {stray[0]!r}. Keep only the grid, with no title, and use {LEGEND}")
        gaps = re.split(r"[.SHLT#]", line)[1:-1]
        if len({gap.strip(" \xa0") or bool(gap) for gap in gaps}) > 1:
            raise InputError(f"line {number} has uneven gaps between its cells: write . for an empty cell")
        if line:
            rows[number] = re.findall(r"[.SHLT#]", line)
    first = next(iter(rows), 0)
    for number, row in rows.items():
        if len(row) != len(rows[first]):
            raise InputError(
                f"it is ragged: line {number} has {len(row)} cells and line {first} has {len(rows[first])}. "
                "Make them equal, with . for an empty cell"
            )
    grid = np.array(list(rows.values()), str)[::-1].T
    if not (grid == START).any():
        raise InputError("it has no start: mark a cell with S")
    if max(grid.shape) > MOST_SIDE:
        raise InputError(f"it is {grid.shape[0]} by {grid.shape[1]}: the limit is {MOST_SIDE} by {MOST_SIDE}")
    return grid


def random_map(size: int, seed: int) -> Array:
    """The paper's two targets of each kind and its share of traps. The targets lie in the half far from the start."""
    rng, grid = np.random.default_rng(seed), np.full(size * size, EMPTY)
    steps_away = np.add.outer(np.arange(size), np.arange(size)).ravel()
    grid[rng.choice(np.flatnonzero(steps_away >= size - 1), 4, replace=False)] = [HIGH, HIGH, LOW, LOW]
    grid[rng.choice(np.flatnonzero((grid == EMPTY) & (steps_away > 1)), size * size // 9, replace=False)] = TRAP
    grid[0] = START
    return grid.reshape(size, size)
