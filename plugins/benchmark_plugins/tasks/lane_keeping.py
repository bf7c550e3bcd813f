"""Driving from pixels, as a stand-in for the CSDPC paper's CARLA task."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmark import Context, Episode, Task
from benchmark_plugins.tasks.simulated import SimulatedTask

if TYPE_CHECKING:
    from gymnasium import Env

STEERING_NOISE = 0.1


class LaneKeeping(SimulatedTask):
    """A stand-in for CARLA: steer round highway-env's racetrack from 48×48 grey frames. Needs the `lane` extra."""

    name, env_id, usual_limit, most = "lane-keeping", None, 10_000, 100_000

    def declines_task(self, task: Task) -> str | None:
        return None if find_spec("highway_env") else "The task is not installed: in a clone, pip install '.[lane]'."

    def environment(self) -> Env[Any, Any]:
        from benchmark_plugins.tasks.racetrack import Racetrack

        return Racetrack()

    def log(self, transitions: int, context: Context) -> list[Episode]:
        from benchmark_plugins.tasks.racetrack import HORIZON, Racetrack

        episodes, logged, rng = list[Episode](), 0, context.rng
        with Racetrack() as track:
            while logged + HORIZON <= transitions:
                frames, actions, rewards = [track.reset(seed=int(rng.integers(2**31)))[0]], [], []
                terminated = truncated = False
                while not (terminated or truncated):
                    actions.append(np.clip([track.pursuit() + rng.normal(0, STEERING_NOISE)], -1, 1))
                    frame, reward, terminated, truncated, _ = track.step(actions[-1])
                    frames.append(frame)
                    rewards.append(reward)
                episodes.append(Episode(np.array(frames), np.array(actions), np.array(rewards), terminated))
                context.progress((logged := logged + len(actions)) / transitions)
        return episodes
