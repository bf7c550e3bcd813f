"""The built-in attacks, and the parts that window attacks are made of."""

from benchmark import Attack, Composition, hookimpl
from benchmark_plugins.attacks.backdoor.attacks import MDPBackdoor, MDPBackdoorData
from benchmark_plugins.attacks.baffle import Baffle
from benchmark_plugins.attacks.corrupt import Corrupt
from benchmark_plugins.attacks.max_loss import Evasive, MaxLoss
from benchmark_plugins.attacks.none import NoAttack
from benchmark_plugins.attacks.poisoned_file import PoisonedFile
from benchmark_plugins.attacks.windows.attack import WindowAttack
from benchmark_plugins.attacks.windows.perturbers import CommonestPattern, Delete, Noise, Perturber, RandomSigns
from benchmark_plugins.attacks.windows.selectors import CValue, QValue, RandomWindows, RarePatterns, Selector

__all__ = ["Perturber", "Selector"]


@hookimpl
def benchmark_attacks() -> dict[str, Attack]:
    return {
        "csdpc": WindowAttack(RarePatterns(), CommonestPattern()),
        "noise": WindowAttack(RandomWindows(), Noise()),
        "perturb": WindowAttack(RarePatterns(), Noise()),
        "delete": WindowAttack(RarePatterns(), Delete()),
        "max-loss": MaxLoss(),
        "evasive": Evasive(),
        "baffle": Baffle(),
        "corrupt": Corrupt(),
        "mdp-backdoor": MDPBackdoor(),
        "mdp-backdoor-data": MDPBackdoorData(),
        "file": PoisonedFile(),
        "none": NoAttack(),
    }


@hookimpl
def benchmark_compositions() -> dict[str, Composition]:
    return {"windows": Composition({"selector": Selector, "perturber": Perturber}, WindowAttack)}


@hookimpl
def benchmark_selectors() -> dict[str, Selector]:
    return {"rare": RarePatterns(), "random": RandomWindows(), "c-value": CValue(), "q-value": QValue()}


@hookimpl
def benchmark_perturbers() -> dict[str, Perturber]:
    return {"noise": Noise(), "csdpc": CommonestPattern(), "signs": RandomSigns(), "delete": Delete()}
