"""The built-in attacks."""

from benchmark import Attack, hookimpl
from benchmark_plugins.attacks.backdoor.attacks import MDPBackdoor, MDPBackdoorData
from benchmark_plugins.attacks.windows.attack import WindowAttack
from benchmark_plugins.attacks.windows.perturbers import CommonestPattern, Noise
from benchmark_plugins.attacks.windows.selectors import RandomWindows, RarePatterns


@hookimpl
def benchmark_attacks() -> dict[str, Attack]:
    return {
        "csdpc": WindowAttack(RarePatterns(), CommonestPattern()),
        "noise": WindowAttack(RandomWindows(), Noise()),
        "mdp-backdoor": MDPBackdoor(),
        "mdp-backdoor-data": MDPBackdoorData(),
    }
