#!/bin/bash
# Lattices too large for one GPU, each shared by all MPI ranks, with one GPU for each rank:
#
#     sbatch split.sbatch job.xml 'ensemble/conf.*'
#
# After a time limit, a cancellation or a full disk, the same command finishes what is left.
# With --array=0-3 before the script's name, four such groups of ranks share the ensemble.
#
#SBATCH --job-name=smear-split
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --gres=gpu:4
#SBATCH --time=12:00:00
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=smear-%j.out

# srun starts MPI ranks with the site's default plug-in; `srun --mpi=list` and SLURM_MPI_TYPE choose another.
exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    smearctl run --split --shard slurm --log 'logs/{shard}.jsonl' --resume "$@"
