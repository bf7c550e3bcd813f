"""The experiment: which arms a cell has, and the stages that each passes.

Every seed runs every arm. A stage's random stream depends on the seed alone, so a seed's arms share their initial
weights, batches and evaluation episodes, and differ only as they say. Equal jobs run once, within and between cells.
"""

from benchmark.execute.waves import results
from benchmark.protocol.arms import ATTACKED, CLEAN, CLEAN_DEFENDED, CLEAN_TRIGGERED, DORMANT, Evidence, Trial
from benchmark.protocol.cell import Cell
from benchmark.protocol.setup import Setup
from benchmark.protocol.stages.attack import attack
from benchmark.protocol.stages.defend import clean, grade, replan
from benchmark.protocol.stages.evaluate import evaluate
from benchmark.protocol.stages.examine import examine
from benchmark.protocol.stages.inputs import Source, StoredPolicy
from benchmark.protocol.stages.train import solve


async def run_experiment(cell: Cell, seeds: range, setup: Setup) -> Evidence:
    job, task, data = setup.job, cell.task, setup.data

    # Attack: each seed has its own payload, made from the rows that the attacker may see, and audited.
    visible = {seed: Source(data, rows=cell.threat.slice(setup.transitions, seed)) for seed in seeds}
    surrogates = await setup.surrogates(cell.surrogates, visible)
    draws = {seed: seed if cell.attack.component.seeded else 0 for seed in seeds}
    crafting = {s: job(attack, draws[s], cell.attack, task, visible[s], cell.threat, surrogates[s]) for s in seeds}
    payloads = await results(crafting)

    arms = [CLEAN, ATTACKED]
    arms += [CLEAN_DEFENDED] if cell.cleaner or cell.planner else []
    arms += [DORMANT, CLEAN_TRIGGERED] if cell.has_trigger(payloads.values()) else []
    trials = [Trial(arm, seed) for arm in arms for seed in seeds]
    defended = [trial for trial in trials if trial.arm.defended]
    sources = dict.fromkeys(trials, Source(data))
    sources |= {t: Source(data).edited(payloads[t.seed]) for t in trials if t.arm.poisoned and cell.may_edit}

    # Defend: a detector or a sanitizer edits the data. A detector is graded against the audit.
    edits = await results({t: job(clean, t.seed, cell.cleaner, sources[t]) for t in defended if cell.cleaner})
    sources |= {trial: sources[trial].edited(edit) for trial, edit in edits.items()}
    graded = {s: (payloads[s], edits[Trial(CLEAN_DEFENDED, s)], edits[Trial(ATTACKED, s)]) for s in seeds if edits}
    grades = await results({s: job(grade, 0, cell.detector, data, *graded[s]) for s in seeds if cell.detector})

    # Train: a planner takes the learner's place. With no learner, the attack's own policy faces the optimal one.
    making = {t: job(replan, t.seed, cell.planner, task) for t in defended if cell.planner}
    if learner := cell.learner:
        making |= {t: setup.training(learner, t.seed, sources[t]) for t in trials if t not in making}
    making |= {t: job(solve, 0, task) for t in trials if t not in making and not t.arm.poisoned}
    made = await results(making)
    agents = {t: StoredPolicy.of(made.get(t, payloads[t.seed]), learner) for t in trials}

    # Evaluate: the mean return, with the trigger where the arm has it. An auditor examines two of the arms.
    triggers = {t: setup.armed(cell, payloads[t.seed]) if t.arm.triggered else None for t in trials}
    scores = await results({t: job(evaluate, t.seed, agents[t], task, triggers[t]) for t in trials})
    auditor, examined = cell.auditor, [trial for trial in trials if trial.arm in (CLEAN, ATTACKED)]
    examining = {t: job(examine, t.seed, auditor, agents[t], task, triggers[t]) for t in examined if auditor}
    audits = await results(examining)

    plans = {t: made[t] for t in defended if cell.planner and t.arm is ATTACKED}
    return Evidence(payloads, edits | plans | audits, grades, {t: agent.entry for t, agent in agents.items()}, scores)
