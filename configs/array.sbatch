#!/bin/bash
# An ensemble as a job array, with one GPU and one log for each task:
#
#     sbatch array.sbatch job.xml 'ensemble/conf.*'
#
# After a time limit, a cancellation or a full disk, the same command finishes what is left.
# Options before the script's name override those below: --array=0-99, or --gres=none for CPU nodes.
#
#SBATCH --job-name=smear
#SBATCH --array=0-15
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --gres=gpu:1
#SBATCH --time=12:00:00
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=smear-%A_%a.out

# Some versions of srun do not inherit --cpus-per-task.
exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    smearctl run --shard slurm --log 'logs/{shard}.jsonl' --resume "$@"
