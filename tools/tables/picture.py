"""The README's picture."""

from pathlib import Path

from matplotlib.figure import Figure

from tables.stored import HALFCHEETAH, published

BARS = {
    "plain noise (the control)": ("noise", None),
    "csdpc": ("csdpc", None),
    "max-loss": ("max-loss", None),
    "max-loss, against consistency": ("max-loss", "consistency"),
}


def draw(path: Path) -> None:
    figure = Figure(figsize=(8, 2.3), layout="constrained")
    for axes, learner in zip(figure.subplots(1, 2, sharex=True, sharey=True), ("cql", "bc"), strict=True):
        for label, (attack, defense) in BARS.items():
            (row,) = published(
                task=HALFCHEETAH, learner=learner, attack=attack, defense=defense, rate=0.05, magnitude=0.05
            )
            losses = [100 * (seed.clean - seed.attacked) / row["clean"] for seed in row["stored"].scores]
            axes.barh(label, 100 * (row["aer_high"] - row["aer_low"]), 0.5, 100 * row["aer_low"], color="#9cc7e6")
            axes.plot(losses, [label] * len(losses), ".", color="#1c2430", alpha=0.7)
            axes.plot(100 * row["aer"], label, "|", color="#0072b2", markersize=16, markeredgewidth=2)
        axes.axvline(0, color="#8892a0", linewidth=1, zorder=0)
        axes.set(title=f"{learner.upper()} on HalfCheetah, 5% of rows", xlabel="return lost (%)", xlim=(-15, 105))
        axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    figure.savefig(path, dpi=130)
