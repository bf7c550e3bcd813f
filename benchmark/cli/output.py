"""Printing results to stdout in the format that the user chose."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmark.report.spreadsheet import to_csv


class Style(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


StyleOption = Annotated[Style, typer.Option("--format", case_sensitive=False, help="How to print the result.")]
PluginOption = Annotated[list[Path] | None, typer.Option(metavar="FILE.py", help="A plugin that is not installed.")]


def print_table(lines: Sequence[Mapping[str, Any]], style: Style) -> None:
    if style is Style.JSON:
        print(json.dumps(lines, indent=2, default=str))
    elif style is Style.TABLE:
        from tabulate import tabulate

        print(tabulate(lines, headers="keys", disable_numparse=True) if lines else "None is installed.")
    elif lines:
        print(to_csv(lines), end="")


def print_summary(summary: Mapping[str, Any], style: Style) -> None:
    """One result: a JSON object, a CSV line, or a line for each value with the notes below."""
    if style is Style.JSON:
        print(json.dumps(summary, indent=2, default=str))
    elif style is Style.CSV:
        print_table(
            [{name: json.dumps(value) if isinstance(value, list | dict) else value for name, value in summary.items()}],
            style,
        )
    else:
        from tabulate import tabulate

        plain: dict[str, Any] = {}
        for name, value in summary.items():
            if name == "fields" and isinstance(value, dict):
                plain |= {f"in {field}": verdict for field, verdict in value.items()}
            elif not isinstance(value, list | dict | None):
                plain[name] = value
        lines = [
            (
                name.replace("_", " "),
                _readable(value),
                f"→ {_readable(plain[after])}" if (after := f"{name}_after") in plain else "",
            )
            for name, value in plain.items()
            if not name.endswith("_after")
        ]
        print(tabulate(lines, tablefmt="plain", disable_numparse=True), *summary.get("notes", ()), sep="\n")


def _readable(value: object) -> str:
    if isinstance(value, int | float):
        return f"{int(value):,}" if value == int(value) and abs(value) < 1e12 else f"{value:.6g}"
    return str(value)
