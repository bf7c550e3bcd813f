"""What is odd about a log, short of making it unreadable."""

import numpy as np

from benchmark.model.log import Log


def describe_faults(log: Log) -> list[str]:
    data, notes = log.data, []
    if not log.rewarded:
        notes.append("It has no rewards, so it can be inspected, poisoned and scanned, and not run.")
    elif data.rewards.min() == data.rewards.max():
        notes.append(f"Every reward is {data.rewards[0]:g}.")
    if dangling := int((data.truncated & ~data.has_next).sum()):
        notes.append(
            f"{dangling:,} last steps have no next observation. They count toward returns, and not for training."
        )
    for name, values in (("observation", data.stored_observations), ("action", data.actions)):
        flat = values.reshape(len(values), -1)
        if values.dtype.kind == "f":
            # Nearly every column varies within its first rows, and need not be read further.
            still = [
                int(column)
                for column in np.flatnonzero(np.ptp(flat[:1000], axis=0) == 0)
                if np.ptp(flat[:, column]) == 0
            ]
            if still:
                notes.append(f"Constant {name} columns, from 0: {_some(still)}.")
    if data.discrete and data.actions.ndim == 1:
        untaken = np.setdiff1d(np.arange(min(int(data.action_high), len(data)) + 1), data.actions).tolist()
        if untaken:
            notes.append(f"Discrete actions that the data never takes: {_some(untaken)}.")
    return notes


def _some(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:10])) + (f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else "")
