"""`benchmark list`."""

from typing import Annotated, Any

import typer

from benchmark.cli.output import Format, FormatOption, print_rows
from benchmark.errors import unknown
from benchmark.parameters import parameters
from benchmark.registry import KINDS, Registry


def list_components(
    what: Annotated[str, typer.Argument(metavar="[KIND|NAME]", help="Such as attacks, or csdpc.")] = "",
    style: FormatOption = Format.TABLE,
) -> None:
    """Show what is installed, or one component's parameters."""
    components, wanted = Registry().components, what.lower()
    rows: list[dict[str, Any]] = [
        {"kind": kind, "name": name, "summary": component.summary}
        for kind, named in components.items()
        for name, component in named.items()
    ]
    if not wanted or wanted.removesuffix("s") in KINDS:
        print_rows([row for row in rows if wanted.removesuffix("s") in ("", row["kind"])], style)
        return
    matches = [row for row in rows if row["name"].lower() == wanted]
    if not matches:
        known = [*(f"{kind}s" for kind in KINDS), *(row["name"] for row in rows)]
        raise unknown("kind or name", what, known, "See: benchmark list")
    for row in matches:
        row["parameters"] = parameters(components[row["kind"]][row["name"]])
    if style is not Format.TABLE:
        print_rows(matches, style)
        return
    for row in matches:
        print(f"{row['name']} ({row['kind']}): {row['summary']}\n")
        defaults = [
            {"parameter": name, "default": "by profile" if value is None else str(value)}
            for name, value in row["parameters"].items()
        ]
        if defaults:
            print_rows(defaults, style)
