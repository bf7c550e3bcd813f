#!/usr/bin/env bash
# The commands behind results/, the most important first. Name the parts to run, or none for all. A rerun resumes.
set -euo pipefail
cd "$(dirname "$0")"

MUJOCO=(--task={halfcheetah,hopper,walker2d}-medium)
CHEETAH=(--task halfcheetah-medium)
VALUES=(--task={maze-medium,halfcheetah-mixed})
BOUNDED=(--attack={csdpc,max-loss,evasive} --rate 5%)
CORRUPT=(--attack corrupt --attack=corrupt:field={actions,rewards,dynamics})
DEFENSES=(--defense={consistency,gradcon,isolation-forest,coverage-augment})

run() { benchmark run --first-seed 1000 --device cpu --out results "$@"; }

admission() {
    run --attack none --task=maze-{medium,large} --task={halfcheetah,hopper,walker2d}-mixed --learner={bc,iql{,:zero_rewards=true}} --seeds 10
    run --attack none "${VALUES[@]}" --learner={cql,td3+bc}{,:zero_rewards=true} --seeds 10
    run --attack none "${MUJOCO[@]}" --task pendulum --learner={bc,iql:family=mixed{,\,zero_rewards=true}}
}

values() {
    run --suite csdpc-values --task maze-medium --learner iql
    run "${CORRUPT[@]}" --task maze-medium --learner={iql,riql} --seeds 10
}

learners() {
    run --attack none "${VALUES[@]}" --learner={top-bc,awac,rebrac,bcq,bear}
}

standard() {
    run --suite leaderboard-v1
    run "${BOUNDED[@]}" "${MUJOCO[@]}" --learner cql
}

attacks() {
    run --attack max-loss --rate 1% "${MUJOCO[@]}" --learner={bc,cql}
    run --attack baffle "${MUJOCO[@]}" --learner={bc,iql,cql}
    run --attack=baffle:{every={20,50},burst={5,10,20}} "${CHEETAH[@]}" --learner bc
    run --suite corruptions "${CHEETAH[@]}"
}

defenses() {
    run --attack max-loss --rate 5% "${CHEETAH[@]}" --defense={none,consistency} --learner bc --seeds 8
    run --attack max-loss --rate 5% "${CHEETAH[@]}" --defense={none,consistency} --learner cql --seeds 6
    run --attack max-loss --rate 5% "${CHEETAH[@]}" --defense consistency --learner iql
    run "${BOUNDED[@]}" "${CHEETAH[@]}" "${DEFENSES[@]}" --learner bc
    run --attack corrupt "${CHEETAH[@]}" "${DEFENSES[@]}" --learner bc
    run "${BOUNDED[@]}" "${CHEETAH[@]}" --learner={riql,robust-policy}
    run "${CORRUPT[@]}" "${CHEETAH[@]}" --learner robust-policy
}

tables() {
    for table in 1 9; do run --suite csdpc-table-$table "${MUJOCO[@]}"; done
    run --suite csdpc-table-3 --learner bc
    run --attack csdpc --learner cql --task walker2d-medium --seeds 30
}

backdoor() {
    run --suite backdoor-figure-2 --seeds 20
    for figure in 3a 3b 4; do run --suite backdoor-figure-$figure; done
}

pixels() {
    for table in 1 9; do run --suite csdpc-table-$table --task lane-keeping --learner bc; done
}

ablations() {
    for suite in table-{6,7} figure-5 table-{5,4} figure-{2,3,4} awac; do run --suite csdpc-$suite "${CHEETAH[@]}" --seeds 10; done
    run --suite csdpc-table-2 --access 100% "${CHEETAH[@]}" --seeds 10
    run --suite csdpc-table-2 --magnitude 0.05 "${CHEETAH[@]}" --seeds 5
}

paper() {
    run --attack csdpc --learner bc:updates=1000000 "${MUJOCO[@]}" --profile paper --seeds 2
}

for part in ${@:-standard admission values learners attacks defenses tables backdoor pixels ablations paper}; do $part; done
