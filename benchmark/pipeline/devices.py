"""Whether a run trains on a GPU, found without loading a learning library."""

import os
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from benchmark.components import Learner
from benchmark.contexts import Profile
from benchmark.errors import InputError, unknown

DEVICES = ("cpu", "cuda")


class Gpu(NamedTuple):
    name: str
    memory: int


CLUSTER_GPU = Gpu("a cluster's GPU", 16 * 10**9)  # a login node cannot ask the nodes what they have


def find_gpu() -> Gpu | None:
    """The one that CUDA calls number 0."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0].strip()
    if first in ("", "-1"):
        return None
    query = ["nvidia-smi", f"--id={first}", "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
    try:
        name, _, mebibytes = subprocess.run(query, capture_output=True, check=True, text=True).stdout.rpartition(",")
        return Gpu(name.strip(), int(mebibytes) * 2**20)
    except OSError, subprocess.CalledProcessError, ValueError:
        return None


def choose_gpu(device: str | None, gpu: Gpu | None, profile: Profile, learners: Iterable[Learner]) -> Gpu | None:
    """With no `device`, it is the one that there is, except under smoke, which is over before a GPU has started."""
    if device is None:
        return None if profile.name == "smoke" else gpu
    if device.lower() not in DEVICES:
        raise unknown("device", device, DEVICES)
    if device.lower() == "cpu":
        return None
    if gpu is None:
        raise InputError("--device cuda found no GPU: check nvidia-smi, give Slurm gpus=1, or use --device cpu")
    if (widths := [learner.stack_width(profile, gpu.memory) for learner in learners]) and not any(widths):
        raise InputError(
            "none of these learners can train on a GPU: install a CUDA build of torch, or use --device cpu"
        )
    return gpu
