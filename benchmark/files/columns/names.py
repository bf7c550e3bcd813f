"""Finding each field of a log among its named columns."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache

from benchmark.errors import InputError, unknown

OBSERVATION = ("observation", "obs", "ob", "state", "state_feature", "s")
SPELLINGS = {
    "observations": OBSERVATION,
    "next_observations": tuple(
        form for name in OBSERVATION for form in (f"next_{name}", f"{name}_next", f"new_{name}")
    ),
    "actions": ("action", "act", "ac", "a"),
    "rewards": ("reward", "rew", "r"),
    "terminals": ("terminal", "terminated", "termination", "is_terminal"),
    "timeouts": ("timeout", "truncated", "truncation", "time_limit"),
    "dones": ("done", "episode_terminal", "episode_end"),
    "starts": ("episode_start", "is_first"),
    "episode": ("episode_id", "episode", "episode_index", "episode_number", "ep", "trajectory_id", "traj_id"),
    "step": ("step", "timestep", "time_step", "step_id", "transition_number", "frame_index", "t"),
}
VECTORS = ("observations", "next_observations", "actions")
FLAGS = ("terminals", "timeouts", "dones", "starts")


@lru_cache(maxsize=65_536)
def plain(name: str) -> str:
    """`Next Obs[3]`, `nextObs3` and `next_obs_3` are one name. So are the singular and the plural."""
    return "".join(
        word.removesuffix("s") if len(word) > 1 else word for word in re.findall(r"[a-z]+|\d+", _words(name))
    )


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()


def find(field: str, names: Collection[str], given: str | None) -> list[str]:
    """The columns that make up a field, in order. `given` is a user's names or patterns, joined by +."""
    if given is not None:
        return [name for part in given.split("+") for name in _given(field, part.strip(), names)] if given else []
    found = {tuple(columns): None for spelling in SPELLINGS[field] if (columns := _spelt(field, spelling, names))}
    if len(found) > 1 and field not in ("episode", "step"):
        first, second = (columns[0] for columns in list(found)[:2])
        raise InputError(f"both {first!r} and {second!r} could be the {field}: choose, as in DATA:{field}={first}")
    return list(next(iter(found), ()))


def _given(field: str, part: str, names: Collection[str]) -> list[str]:
    matches = [part] if part in names else [name for name in names if fnmatchcase(name.lower(), part.lower())]
    if not (matches := matches or _spelt(field, part, names)):
        raise unknown(f"column for the {field},", part, names)
    return matches


def _spelt(field: str, spelling: str, names: Collection[str]) -> list[str]:
    """The column of that name, or else those numbered after it, or else the members of a group of that name."""
    stem = plain(spelling)
    if exact := [name for name in names if plain(name) == stem]:
        if len(exact) > 1:
            raise InputError(f"both {exact[0]!r} and {exact[1]!r} could be the {field}: rename one")
        return exact
    if field not in VECTORS:
        return []
    begun = [name for name in names if plain(name).startswith(stem)]
    numbered = [(int(rest), name) for name in begun if (rest := plain(name).removeprefix(stem)).isdecimal()]
    if len(dict(numbered)) < len(numbered):
        raise InputError(f"two of the {field}' columns have one number: rename one")
    return [name for _, name in sorted(numbered)] or sorted(
        name for name in begun if "/" in name and plain(name.partition("/")[0]) == stem
    )
