import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmark.cache.checkpoint import StoredCheckpoint
from benchmark.model.dataset import read_arrays
from benchmark.protocol.stages.curves import TrainingCurves
from benchmark.report.records import read_record
from toys import Gain, LeastSquares, MirrorTask, Ruin


@dataclass(frozen=True)
class Improving(LeastSquares):
    def fit(self, data, context):
        for updates, gain in ((10, 0.0), (20, 0.5)):
            context.log(updates, {"loss": 1 - gain, "broken": np.nan}, Gain(gain))
        context.log(30, {"loss": 0})
        return super().fit(data, context)


def test_a_record_keeps_each_agents_losses_and_scores_and_show_plots_them():
    path = benchmark.run(Ruin(), Improving(), task=MirrorTask(), profile="smoke").record[0]
    seeds = read_record(Path(path)).scores
    for seed in seeds:
        assert seed.training.keys() == {"clean", "attacked"}
        curves = seed.training["clean"]
        assert curves.keys() == {"score", "loss"}
        assert curves["loss"] == ([10, 20, 30], [1, 0.5, 0])
        assert curves["score"][1][0] < curves["score"][1][1] < seed.clean
    scores, losses = benchmark.show(path, seed=1)["training"].axes
    assert scores.lines[1].get_xydata()[-1].tolist() == [30, seeds[1].attacked]
    assert len(losses.lines) == 2


def test_a_resumed_training_has_whole_curves(tmp_path):
    first, second = (TrainingCurves(StoredCheckpoint(tmp_path / "saved.npz")) for _ in range(2))
    first.add(1, {"loss": 3}, Gain(0.25))
    first.save({"mine": np.ones(2)})
    assert second.load().keys() == {"mine"}
    second.add(2, {"loss": 2})
    assert second.keep(tmp_path) == {"losses": {"loss": ([1, 2], [3, 2])}, "earlier": [1]}
    assert read_arrays(tmp_path / "policy-1.npz")["gain"] == 0.25


def test_a_maze_is_drawn_with_its_poison_while_the_cache_holds_it(command, home):
    result = benchmark.run("noise", "iql", task="maze-medium", profile="smoke", seeds=1).iloc[0]
    assert read_record(Path(result.record)).scores[0].training["clean"]["critic_loss"][0][-1] == 100
    attacked = benchmark.show(result.record)["task"].axes[1]
    (poison,) = (line for line in attacked.lines if line.get_label() == "poison")
    assert len(poison.get_xdata()) == round(result.changed * 1950) > 0
    assert [Path(line).exists() for line in command("show", result.record).stdout.split()] == [True, True]

    shutil.rmtree(home)
    shown = command("show", result.record, "--output", "pictures")
    assert "run its command again" in shown.stderr
    assert [path.name.split(".")[1] for path in Path("pictures").iterdir()] == ["training"]
    with pytest.raises(benchmark.InputError, match="no scores for seed 5"):
        benchmark.show(result.record, seed=5)
