"""The templates in assets/. Each output escapes its own text, since each has its own rules."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchmark.board.sections import SIGNATURE

_TEMPLATES = Environment(
    loader=PackageLoader("benchmark.board", "assets"), undefined=StrictUndefined, keep_trailing_newline=True
)


def render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.jinja").render(signature=SIGNATURE, **values)
