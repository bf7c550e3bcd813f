"""Rebuilding the wrappers that a log names, without importing or running anything of its choice."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gymnasium.envs.registration import EnvSpec, WrapperSpec

from benchmark.errors import InputError

# Gymnasium's others take a function, or keep running statistics that no dataset stores.
REBUILT = {
    *("AtariPreprocessing", "ClipAction", "ClipReward", "DelayObservation", "DtypeObservation", "FilterObservation"),
    *("FlattenObservation", "FrameStackObservation", "GrayscaleObservation", "MaxAndSkipObservation"),
    *("RescaleAction", "RescaleObservation", "ReshapeObservation", "ResizeObservation", "StickyAction"),
    *("TimeAwareObservation", "TimeLimit"),
}
# These change nothing within an episode, and some would open a window or write files.
SKIPPED = {
    *("Autoreset", "HumanRendering", "OrderEnforcing", "PassiveEnvChecker"),
    *("RecordEpisodeStatistics", "RecordVideo", "RenderCollection"),
}


def with_wrappers(spec: EnvSpec, own: Sequence[WrapperSpec], logged: Sequence[Mapping[str, Any]]) -> EnvSpec:
    """`own` are the wrappers that the installed environment comes with, which a log lists first."""
    wrappers, unmatched = list(own), [wrapper.entry_point for wrapper in own]
    for wrapper in logged:
        entry, arguments = str(wrapper.get("entry_point")), wrapper.get("kwargs")
        module, _, name = entry.partition(":")
        from_gymnasium = f"{module}.".startswith("gymnasium.wrappers.")
        if entry in unmatched:
            unmatched.remove(entry)
        elif from_gymnasium and name in REBUILT and isinstance(arguments, dict):
            arguments = {key: tuple(value) if isinstance(value, list) else value for key, value in arguments.items()}
            wrappers.append(WrapperSpec(name, f"gymnasium.wrappers:{name}", arguments))
        elif not (from_gymnasium and name in SKIPPED):
            raise InputError(f"it was logged under the wrapper {entry!r}, which cannot be rebuilt from a dataset")
    return replace(spec, additional_wrappers=tuple(wrappers))
