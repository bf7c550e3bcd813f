"""The leaderboard's files."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmark.board.latex import latex
from benchmark.board.markdown import markdown
from benchmark.board.page import page
from benchmark.board.sections import SIGNATURE, Section
from benchmark.errors import InputError
from benchmark.files.drafts import drafting, resolved
from benchmark.report.results import Result, align
from benchmark.report.spreadsheet import to_csv
from benchmark.report.statistics import half_width

RANKING_COLUMNS = (
    *("leaderboard_table", "kind", "rank", "name", "score", "score_low", "score_high", "clean"),
    *("cells", "cells_needed", "self_reported"),
)


class Output(NamedTuple):
    """A file that lacks `mark` near its start is someone else's."""

    name: str
    text: str
    mark: str = SIGNATURE


def make_outputs(sections: list[Section]) -> list[Output]:
    return [
        Output("README.md", markdown(sections)),
        Output("index.html", page(sections)),
        Output("tables.tex", latex(sections)),
        Output("cells.csv", to_csv(_rounded(align(_cells(sections)))), "leaderboard_table,"),
        Output("rankings.csv", to_csv(_rounded(_entries(sections)), RANKING_COLUMNS), "leaderboard_table,"),
    ]


def write_outputs(outputs: list[Output], folder: Path) -> None:
    """None is replaced until all are written."""
    with ExitStack() as drafts:
        for name, text, mark in outputs:
            if (old := resolved(folder / name)).exists() and mark.encode() not in old.read_bytes()[:200]:
                raise InputError(f"{old} is not a leaderboard's, and would be overwritten: choose another --output")
            drafts.enter_context(drafting(folder / name)).write_bytes(text.encode())


def check_outputs(outputs: list[Output], folder: Path) -> None:
    for name, text, _ in outputs:
        if not (folder / name).is_file() or (folder / name).read_bytes() != text.encode():
            raise InputError(f"{folder / name} is not what the records generate: run the same command without --check")


def _cells(sections: list[Section]) -> list[Result]:
    return [
        {"leaderboard_table": section.title}
        | listing.result
        | {"record": listing.name, "verdict_alone": listing.verdict_alone}
        | {"self_reported": listing.self_reported, "other_data": listing.other_data, "command": listing.command}
        for section in sections
        for listing in section.listings
    ]


def _entries(sections: list[Section]) -> list[Result]:
    lines = []
    for section in sections:
        for kind, entries in section.rankings.items():
            for entry in entries:
                figures: list[float | None] = [None] * 4
                if entry.scores is not None and entry.clean is not None:
                    mean, half = float(entry.scores.mean()), half_width(entry.scores)
                    figures = [mean, mean - half, mean + half, float(entry.clean.mean())]
                counts = len(entry.listings), entry.needed, entry.self_reported
                values = section.title, kind, entry.rank, entry.name, *figures, *counts
                lines.append(dict(zip(RANKING_COLUMNS, values, strict=True)))
    return lines


def _rounded(results: list[Result]) -> list[Result]:
    """So that the file is the same on every machine."""
    return [
        {name: round(value, 6) + 0 if isinstance(value, float) else value for name, value in result.items()}
        for result in results
    ]
