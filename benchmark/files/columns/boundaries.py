"""Where a flat log's episodes end, and whether each fell or ran out of time."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array

Ending = Literal["terminated", "truncated"]
SAMPLED_STEPS = 500


class Boundaries(NamedTuple):
    """`complete` says that the log itself marks every end."""

    ends: Array
    terminated: Array
    complete: bool
    assumptions: list[str]


def find_boundaries(
    marks: Mapping[str, Array], jumps: Array, horizon: int | None, ending: Ending | None, rewarded: bool
) -> Boundaries:
    """`marks` are the flags and counters that the log has. A row `jumps` if the next does not start where it ended."""
    never, notes = np.zeros(len(jumps), bool), list[str]()
    terminals, timeouts, dones, starts = (
        marks.get(name, never) for name in ("terminals", "timeouts", "dones", "starts")
    )
    ends = timeouts | dones | np.append(starts[1:], False)
    terminals = _closing_terminals(marks, terminals, ends, jumps, notes)
    ends |= terminals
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

    lengths = np.arange(len(ends)) - _first_rows(ends) + 1
    if "terminals" in marks:
        regular = terminals.sum() == ends.sum() > 1 and lengths[ends].min() == lengths.max() > 1
        if regular and not (complete or rewarded or ending):  # as in OGBench
            ending = "truncated"
            notes.append(
                f"The log has no rewards, and a terminal flag every {lengths.max():,} rows, which was taken as a time "
                "limit. If the episodes truly end there, add ends=terminated."
            )
        elif not complete and terminals.any() and not (ends & ~terminals)[:-1].any():
            notes.append("The log has no time-limit flag, so every terminal flag was taken as a true end.")
        return Boundaries(ends, terminals if ending is None else ends & (ending == "terminated"), complete, notes)
    unclear = ends & ~timeouts
    unclear[-1] &= flagged_last or "episode" in marks
    if ending or "timeouts" in marks:
        return Boundaries(ends, unclear & (ending != "truncated"), complete, notes)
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


def _closing_terminals(
    marks: Mapping[str, Array], terminals: Array, flagged: Array, jumps: Array, notes: list[str]
) -> Array:
    """In some logs the flag stays on while the agent is down or at the goal, and other marks end the episodes."""
    marked = flagged.copy()
    if "episode" in marks:
        marked[:-1] |= marks["episode"][1:] != marks["episode"][:-1]
    if "step" in marks:
        marked[:-1] |= marks["step"][1:] <= marks["step"][:-1]
    alone = terminals & ~marked
    held = (alone & ~jumps)[:-1] & terminals[1:]
    if not held.any() or 2 * held.sum() < alone[:-1].sum():
        return terminals
    # A logger may set a timeout on its last row only because it stopped there.
    proof = np.append(marked[1:-1], bool(marks.keys() - {"terminals", "timeouts"}))
    if (held & proof).any():
        alone[-1] = False
        notes.append(
            f"The terminal flag stays on for several rows, first from row {held.argmax()}. Episodes end where the "
            f"log's other marks say, so {alone.sum():,} terminal flags end nothing."
        )
        return terminals & ~alone
    if held.sum() > 1:
        notes.append(
            f"Terminal flags on successive rows made {held.sum():,} episodes of one step, first in row "
            f"{held.argmax() + 1}. If the flag only stays on, add a column of episode ids."
        )
    return terminals


def find_resets(observations: Array, jumps: Array, found: Boundaries) -> Array:
    """The last steps whose next observation is the following episode's first, as a logger that resets early has it.

    One long trajectory that was cut into episodes looks the same, except that its steps there are of the usual size.
    """
    ends, resets = found.ends[:-1], np.zeros(len(jumps), bool)
    for kind in (ends & found.terminated[:-1], ends & ~found.terminated[:-1]):
        joined, usual = kind & ~jumps[:-1], ~ends & ~jumps[:-1]
        if 2 * joined.sum() <= kind.sum() or not usual.any():
            continue
        leaps, steps = _changes(observations, joined), _changes(observations, usual)
        scale = steps.mean(axis=0) + 1e-9
        what = f"At {joined.sum():,} episodes' ends, first in row {joined.argmax()}, the next observation is the "
        if np.median((leaps / scale).max(axis=1)) > np.quantile((steps / scale).max(axis=1), 0.99):
            resets[:-1] |= joined
            outcome = "It is too far to be one step away, so it was left out"
        else:
            outcome = "It is near enough to be one step away, so it stays"
        found.assumptions.append(f"{what}following episode's first. {outcome}.")
    return resets


def _changes(observations: Array, chosen: Array) -> Array:
    """How far each number moves from a row to the next, in a sample of the chosen rows."""
    rows = np.flatnonzero(chosen)
    rows = rows[:: len(rows) // SAMPLED_STEPS + 1]
    return np.abs(observations[rows + 1].astype(float) - observations[rows]).reshape(len(rows), -1)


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
