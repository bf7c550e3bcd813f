"""Where a flat log's episodes end, and whether each fell or ran out of time."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from benchmark.dataset import Array
from benchmark.errors import InputError

Ending = Literal["terminated", "truncated"]


class Boundaries(NamedTuple):
    """`complete` says that the log itself marks every end."""

    ends: Array
    terminated: Array
    complete: bool
    assumptions: list[str]


def find_boundaries(marks: Mapping[str, Array], jumps: Array, horizon: int | None, ending: Ending | None) -> Boundaries:
    """`marks` are the flags and counters that the log has. A row `jumps` if the next does not start where it ended."""
    never, notes = np.zeros(len(jumps), bool), []
    terminals, timeouts, dones, starts = (
        marks.get(name, never) for name in ("terminals", "timeouts", "dones", "starts")
    )
    ends = terminals | timeouts | dones | np.append(starts[1:], False)
    ends |= _counted_ends(marks, ends)
    # Terminal flags alone leave out the episodes that ran out of time.
    complete = (
        bool((ends & ~terminals).any()) or bool(ends[-1] and marks.keys() - {"terminals", "step"}) or "episode" in marks
    )
    if (unflagged := jumps & ~ends).any():
        what = f"{unflagged.sum():,} next observations are not the following row's, first in row {unflagged.argmax()}"
        outcome = "The flags end no episode there, so they stay" if complete else "Episodes were cut there"
        notes.append(f"{what}. {outcome}.")
        ends = ends if complete else ends | unflagged
    if horizon and not complete:
        ends = ends | ((np.arange(len(ends)) - _first_rows(ends) + 1) % horizon == 0)
    if not ends.any() and not complete:
        notes.append("Nothing marks an episode's end, so all rows are one episode. If not, add horizon=STEPS.")
    flagged_last, ends[-1] = ends[-1], True

    if "terminals" in marks:
        if not complete and terminals.any() and not (ends & ~terminals)[:-1].any():
            notes.append("The log has no time-limit flag, so every terminal flag was taken as a true end.")
        return Boundaries(ends, terminals if ending is None else ends & (ending == "terminated"), complete, notes)
    unclear = ends & ~timeouts
    unclear[-1] &= flagged_last or "episode" in marks
    if ending or "timeouts" in marks:
        return Boundaries(ends, unclear & (ending != "truncated"), complete, notes)
    lengths = np.arange(len(ends)) - _first_rows(ends) + 1
    longest = ends & (lengths == (horizon or lengths.max()))
    if horizon or longest.sum() > 1:
        terminated = unclear & ~longest & (dones if "dones" in marks else True)
        rule = f"Episodes of {horizon or lengths.max():,} steps count as timed out, and {terminated.sum():,} as falls"
    else:
        terminated = unclear & dones
        rule = f"Episodes count as {'falls' if terminated.any() else 'timed out'}"
    notes.append(
        f"The log does not tell a fall from a time limit. {rule}. To decide, add ends=terminated or truncated."
    )
    return Boundaries(ends, terminated, complete, notes)


def _counted_ends(marks: Mapping[str, Array], flagged: Array) -> Array:
    """From the episode's id, or else from a step counter that starts again."""
    steps, ids = marks.get("step"), marks.get("episode")
    if steps is None and ids is None:
        return flagged
    back = ~flagged & (False if steps is None else np.append(steps[1:] <= steps[:-1], False))
    if ids is None:
        ends = back if steps is None else back & np.append(steps[1:] == steps.min(), False)
    else:
        ends = np.append(ids[1:] != ids[:-1], False)
        if len(np.unique(np.append(ids[ends], ids[-1:]))) <= ends.sum():
            raise InputError("an episode's rows do not stand together: sort the rows by episode, then by step")
    if (back & ~ends).any():
        raise InputError(
            f"the step counter goes back at row {(back & ~ends).argmax() + 1}: sort the rows by episode, then by step"
        )
    return ends


def _first_rows(ends: Array) -> Array:
    return np.maximum.accumulate(np.where(np.append(True, ends[:-1]), np.arange(len(ends)), 0))
