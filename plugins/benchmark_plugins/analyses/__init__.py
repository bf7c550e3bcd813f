"""The built-in analyses."""

from benchmark import Analysis, hookimpl
from benchmark_plugins.analyses.coverage import Coverage


@hookimpl
def benchmark_analyses() -> dict[str, Analysis]:
    return {"coverage": Coverage()}
