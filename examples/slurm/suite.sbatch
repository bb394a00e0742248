#!/bin/sh
# Scores every node of an allocation, all its devices at once, and names any node or device that is off.
#
#     BACKEND=cuda sbatch --nodes=16 --gpus-per-node=4 suite.sbatch
#
#SBATCH --job-name=quarkmark-suite
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=1:00:00
set -eu

quarkmark=${QUARKMARK:-quarkmark}
folder=quarkmark-$SLURM_JOB_ID
status=0

# Each node saves its run under $folder/runs. One that fails must not end the others.
srun --ntasks-per-node=1 --cpus-per-task="$SLURM_CPUS_ON_NODE" --cpu-bind=none --kill-on-bad-exit=0 --label \
    "$quarkmark" suite --backend "${BACKEND:?name the backend}" --size "${SIZE:-standard}" --device all --energy \
    --results "$folder" || status=$?

"$quarkmark" report "$folder/runs" --output "$folder/report.html"
exit $status
