#!/bin/sh
# Strong and weak scaling on 1, 2, 4... nodes of an allocation, the network's rates, and a report of them.
#
#     sbatch --nodes=16 --ntasks-per-node=4 --gpus-per-node=4 scaling.sbatch
#
#SBATCH --job-name=quarkmark-scaling
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=1:00:00
set -eu

folder=quarkmark-$SLURM_JOB_ID
mkdir -p "$folder/runs"

# Each rank chooses its own cores and GPU.
on_nodes() {
    count=$1
    shift
    srun --nodes="$count" --ntasks=$((count * SLURM_NTASKS_PER_NODE)) --cpu-bind=none quarkmark-mpi "$@"
}

nodes=1
while [ "$nodes" -le "$SLURM_JOB_NUM_NODES" ]; do
    # The first lattice stays, and the second grows with the nodes.
    on_nodes "$nodes" bench dslash landau-or --lattice "${STRONG:-48^3x96},32^3x$((32 * nodes))" --results "$folder"
    nodes=$((2 * nodes))
done
on_nodes "$SLURM_JOB_NUM_NODES" halo --output "$folder/runs/halo.json"
quarkmark report "$folder/runs" --output "$folder/report.html"
