"""highway-env's racetrack, seen from above by a camera that turns with the car."""

import math
from functools import cache
from typing import Any

import gymnasium
import numpy as np
from highway_env.envs.racetrack_env import ConnectedLaneRacetrackEnv
from highway_env.road.graphics import RoadGraphics, WorldSurface
from pygame import Surface, surfarray
from scipy.ndimage import affine_transform

from benchmark import Array

SIDE, PIXELS_A_METRE, AHEAD = 48, 2.0, 6.0
CORNER, EXTENT = np.array([-40.0, -100.0]), (400, 300)  # the map of the whole track, in metres and in pixels
HORIZON = 250
LOOKAHEAD = 5.0


class Track(ConnectedLaneRacetrackEnv):  # type: ignore[misc]
    """With no other cars, and none of highway-env's own observations."""

    @classmethod
    def default_config(cls) -> dict[str, Any]:
        nothing = {"type": "AttributesObservation", "attributes": ["time"]}
        return super().default_config() | {"other_vehicles": 0, "observation": nothing, "duration": math.inf}


@cache
def _map() -> Array:
    """Nothing on the track moves, so it is drawn once, and each frame is cut from that."""
    surface = WorldSurface(EXTENT, 0, Surface(EXTENT))
    surface.scaling, surface.origin = PIXELS_A_METRE, CORNER
    road = Track().road
    RoadGraphics.display(road, surface)
    return surfarray.array3d(surface)[..., 0]


class Racetrack(gymnasium.Env[Any, Any]):
    observation_space = gymnasium.spaces.Box(0, 255, (1, SIDE, SIDE), np.uint8)
    action_space = gymnasium.spaces.Box(-1, 1, (1,), np.float32)

    def __init__(self) -> None:
        self._track = Track()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._track.reset(seed=seed)
        self._steps = 0
        return self._frame(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        _, reward, terminated, _, _ = self._track.step(action)
        self._steps += 1
        return self._frame(), float(reward), bool(terminated), self._steps >= HORIZON, {}

    def pursuit(self) -> float:
        """The steering that aims at a point ahead on the centre of the car's lane."""
        car, network = self._track.vehicle, self._track.road.network
        lane, along = car.lane, car.lane.local_coordinates(car.position)[0] + LOOKAHEAD
        if along > lane.length:
            along -= lane.length
            lane = network.get_lane(network.next_lane(car.lane_index, position=car.position, np_random=self.np_random))
        offset = lane.position(along, 0) - car.position
        bearing = math.atan2(offset[1], offset[0]) - car.heading
        return math.atan(car.LENGTH * math.sin(bearing) / np.hypot(*offset) * 1.5) / (math.pi / 4)

    def _frame(self) -> Array:
        car = self._track.vehicle
        forward = np.array([math.cos(car.heading), math.sin(car.heading)])
        turn = np.column_stack([-forward, (-forward[1], forward[0])])
        centre = (car.position + AHEAD * forward - CORNER) * PIXELS_A_METRE
        offset = centre - turn @ np.full(2, (SIDE - 1) / 2)
        return affine_transform(_map(), turn, offset, (SIDE, SIDE), order=1, mode="nearest")[None]
