"""Moving steps inside the `bounded` threat model's box."""

import numpy as np

from benchmark import Array, Dataset, Threat

INSET = np.float32(0.999)


def move(data: Dataset, rows: Array, shares: Array, threat: Threat, inset: bool = True) -> tuple[Array, Array]:
    """The rows' observations and actions, each value moved by its share of the bound, as flat lists of steps.

    The last axis of `shares` runs over the observation and then the action, and its others broadcast with `rows`.
    The bound is strict, so `inset` pulls a share of 1 just inside it.
    """
    split = data.stored_observations[0].size

    def moved(values: Array, shares: Array, low: Array | None, high: Array | None) -> Array:
        old = values.reshape(*rows.shape, -1)
        radius = threat.radius(values).reshape(*rows.shape, 1)
        if values.dtype == np.uint8:
            reach = np.maximum(np.ceil(radius) - 1, 0).astype(np.float32)
            new = (old + np.rint(shares * (reach + 0.5)).clip(-reach, reach)).clip(0, 255).astype(np.uint8)
        elif values.dtype.kind != "f":
            new = np.broadcast_to(old, shares.shape)
        else:
            new = old + shares * (radius.astype(np.float32) * (INSET if inset else 1))
            if low is not None and high is not None:
                new = new.clip(low.ravel(), high.ravel())
            # Rounding can land a value on the bound.
            new = np.where(np.abs(np.subtract(new, old, dtype=np.float64)) < radius, new, old)
        return new.reshape(-1, *values.shape[1:])

    return (
        moved(data.observations_at(rows.ravel()), shares[..., :split], None, None),
        moved(data.actions[rows.ravel()], shares[..., split:], data.action_low, data.action_high),
    )


def declines_states(data: Dataset) -> str | None:
    movable = data.pixels or data.stored_observations.dtype.kind == "f"
    return None if movable else "The attack nudges observations, and a state's number cannot be nudged."
