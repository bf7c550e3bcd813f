"""The reference for components, from the components themselves."""

from functools import partial

from benchmark.registry.discovery import plural
from benchmark.registry.names import Registry
from benchmark.registry.parameters import parameters
from tables.stored import Table

KINDS = ("attack", "selector", "perturber", "defense", "learner", "task", "format", "analysis", "suite")


def components(kind: str) -> Table:
    table = []
    for name, component in Registry().components[kind].items():
        line = {"Name": f"`{name}`", "Summary": component.summary}
        if kind != "suite":
            defaults = parameters(component).items()
            line["Parameters"] = ", ".join(
                f"`{key}`" if value is None else f"`{key}={value}`" for key, value in defaults
            )
        table.append(line)
    return table


REFERENCE_TABLES = {f"reference-{plural(kind)}": partial(components, kind) for kind in KINDS}
