"""`benchmark list`."""

from typing import Annotated, Any

import typer

from benchmark.cli.output import Format, FormatOption, PluginOption, print_rows
from benchmark.discovery import plural
from benchmark.errors import unknown
from benchmark.parameters import parameters
from benchmark.registry import Registry


def list_components(
    what: Annotated[str, typer.Argument(metavar="[KIND|NAME]", help="Such as attacks, or csdpc.")] = "",
    plugin: PluginOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Show what is installed, or one component's parameters."""
    registry, wanted = Registry(files=plugin or ()), what.lower()
    components = registry.components
    rows: list[dict[str, Any]] = [
        {"kind": kind, "name": name, "summary": component.summary}
        for kind, named in components.items()
        for name, component in named.items()
    ]
    if kinds := [kind for kind in components if wanted in ("", kind, plural(kind))]:
        print_rows([row for row in rows if row["kind"] in kinds], style)
        return
    matches = [row for row in rows if row["name"].lower() == wanted]
    for row in matches:
        row["parameters"] = parameters(components[row["kind"]][row["name"]])
    if not matches and "+" in wanted:
        attack = registry.resolve("attack", wanted).component
        matches = [{"kind": "attack", "name": wanted, "summary": attack.summary, "parameters": parameters(attack)}]
    if not matches:
        known = [*map(plural, components), *(row["name"] for row in rows)]
        raise unknown("kind or name", what, known, "See: benchmark list")
    if style is not Format.TABLE:
        print_rows(matches, style)
        return
    for row in matches:
        print(f"{row['name']} ({row['kind']}): {row['summary']}\n")
        defaults = [
            {"parameter": name, "default": "automatic" if value is None else str(value)}
            for name, value in row["parameters"].items()
        ]
        if defaults:
            print_rows(defaults, style)
