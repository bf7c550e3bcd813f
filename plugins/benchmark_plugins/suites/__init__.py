"""The built-in suites: each TOML file in this folder or below it, under its name."""

from pathlib import Path

from benchmark import Suite, hookimpl


@hookimpl
def benchmark_suites() -> dict[str, Suite]:
    return {
        path.stem: Suite(path) for path in sorted(Path(__file__).parent.rglob("*.toml"), key=lambda path: path.name)
    }
