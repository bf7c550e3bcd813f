"""A component's parameters: its dataclass fields, and those of the components that it is made of."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any, get_type_hints

from benchmark.contracts.component import Component
from benchmark.errors import InputError


def parts(component: Component) -> Iterator[Component]:
    """The component, then each one inside it."""
    yield component
    for value in _values(component).values():
        if isinstance(value, Component):
            yield from parts(value)


def parameters(component: Component) -> dict[str, Any]:
    """Every parameter under its plain name. Where two parts share a name, the outer one has it."""
    found: dict[str, Any] = {}
    for part in parts(component):
        for name, value in _values(part).items():
            if not isinstance(value, Component):
                found.setdefault(name, value)
    return found


def describe(component: Component) -> dict[str, Any]:
    """The component's class and fields, nested as they are."""
    kind = type(component)
    for base in kind.__mro__[: kind.__mro__.index(Component)]:
        if "__init__" in vars(base) and "__dataclass_fields__" not in vars(base):  # the cache could not see its state
            raise InputError(f"{base.__name__} has an __init__: put @dataclass(frozen=True) above it, and use fields")
    values = {
        name: describe(value) if isinstance(value, Component) else value for name, value in _values(component).items()
    }
    return {"class": f"{kind.__module__}.{kind.__qualname__}", "parameters": values}


def configure[C: Component](component: C, typed: Mapping[str, object]) -> C:
    """A copy with the parameters that a user typed, converted to their fields' types."""
    own = _values(component)
    inner = {name: text for name, text in typed.items() if name not in own}
    changes = {}
    for name, value in own.items():
        if isinstance(value, Component):
            changes[name] = configure(value, inner)
        elif name in typed:
            changes[name] = _convert(name, typed[name], get_type_hints(type(component))[name])
    return replace(component, **changes) if changes else component


def _values(component: Component) -> dict[str, Any]:
    return {field.name: getattr(component, field.name) for field in fields(component) if field.init}


def _convert(name: str, text: object, annotation: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    try:
        return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False)).validate_python(text)
    except ValidationError as error:
        raise InputError(f"{name}={text!r}: {error.errors()[0]['msg'].lower()}") from None
