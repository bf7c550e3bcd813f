"""The checks of `benchmark check`, for a plugin's own tests."""

from benchmark.contracts.component import Component
from benchmark.kit.contract import check_contract
from benchmark.registry.names import Registry


def check(component: Component | str) -> None:
    """Raise `AssertionError`, saying what to mend, unless the component or the named one keeps its contract."""
    __tracebackhide__ = True
    registry = Registry()
    subjects = (
        [named.component for _, named in registry.find_any(component)] if isinstance(component, str) else [component]
    )
    outcomes = [outcome for subject in subjects for outcome in check_contract(subject, registry)]
    if problems := [f"{outcome.check}: {outcome.problem}" for outcome in outcomes if outcome.problem]:
        raise AssertionError("\n".join(problems))
