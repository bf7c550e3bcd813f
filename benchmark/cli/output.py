"""Printing rows to stdout in the format that the user chose."""

import csv
import json
import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")]


def print_rows(rows: Sequence[Mapping[str, Any]], style: Format) -> None:
    if style is Format.JSON:
        print(json.dumps(rows, indent=2, default=str))
    elif style is Format.TABLE:
        from tabulate import tabulate

        print(tabulate(rows, headers="keys", disable_numparse=True) if rows else "None is installed.")
    elif rows:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([rows[0], *(map(_inert, row.values()) for row in rows)])


def _inert(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
