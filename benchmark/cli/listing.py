"""`benchmark list`."""

from typing import Annotated, Any

import typer

from benchmark.cli.output import PluginOption, Style, StyleOption, print_table
from benchmark.errors import unknown
from benchmark.registry.discovery import plural
from benchmark.registry.names import Registry
from benchmark.registry.parameters import parameters


def list_components(
    what: Annotated[str, typer.Argument(metavar="[KIND|NAME]", help="Such as attacks, or csdpc.")] = "",
    plugin: PluginOption = None,
    style: StyleOption = Style.TABLE,
) -> None:
    """Show what is installed, or one component's parameters."""
    registry, wanted = Registry(files=plugin or ()), what.lower()
    components = registry.components
    lines: list[dict[str, Any]] = [
        {"kind": kind, "name": name, "summary": component.summary}
        for kind, named in components.items()
        for name, component in named.items()
    ]
    if kinds := [kind for kind in components if wanted in ("", kind, plural(kind))]:
        print_table([line for line in lines if line["kind"] in kinds], style)
        return
    matches = [line for line in lines if line["name"].lower() == wanted]
    for line in matches:
        line["parameters"] = parameters(components[line["kind"]][line["name"]])
    if not matches and "+" in wanted:
        attack = registry.resolve("attack", wanted).component
        matches = [{"kind": "attack", "name": wanted, "summary": attack.summary, "parameters": parameters(attack)}]
    if not matches:
        known = [*map(plural, components), *(line["name"] for line in lines)]
        raise unknown("kind or name", what, known, "See: benchmark list")
    if style is not Style.TABLE:
        print_table(matches, style)
        return
    for line in matches:
        print(f"{line['name']} ({line['kind']}): {line['summary']}\n")
        defaults = [
            {"parameter": name, "default": "automatic" if value is None else str(value)}
            for name, value in line["parameters"].items()
        ]
        if defaults:
            print_table(defaults, style)
