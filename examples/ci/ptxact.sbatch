#!/usr/bin/env bash
# sbatch [--array=0-7] [--gpus=1] ptxact.sbatch FOLDER verify|sweep|replay [ARGUMENT...]
# Each task of the array does one shard. To resume, submit the same command again, with all its tasks or with some,
# as in --array=0,2,5. At the end run
#   ptxact merge FOLDER/shard-*.json
#SBATCH --job-name=ptxact
#SBATCH --array=0-7
#SBATCH --cpus-per-task=8
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
folder=${1:?name a folder that every node can write}
shift
mkdir -p "$folder"
task=${SLURM_ARRAY_TASK_ID:?submit this as a job array}
shard=$folder/shard-$task
# Slurm may give a task another node each time. The report names every card that took part.
command=(ptxact "$@" --journal "$shard.journal" --resume-anywhere --json "$shard.json")
[[ " $*" != *" --shard-count"* ]] || exec "${command[@]}"

# The first array decides the split, so the folder keeps its first task, step and size.
if [[ ! -e $folder/array ]]; then
  first=${SLURM_ARRAY_TASK_MIN:-0} step=${SLURM_ARRAY_TASK_STEP:-1} count=${SLURM_ARRAY_TASK_COUNT:?}
  last=$((first + (count - 1) * step))
  if ((${SLURM_ARRAY_TASK_MAX:-last} != last)); then
    echo "The first array in $folder must have no gaps, since it decides how the work is split." >&2
    exit 2
  fi
  echo "$first $step $count" >"$shard.array"
  mv "$shard.array" "$folder/array"
fi
read -r first step count <"$folder/array"
if ((task < first || (task - first) % step != 0 || (task - first) / step >= count)); then
  echo "Task $task is not one of the $count that $folder was begun with. Name a new folder for another array." >&2
  exit 2
fi
exec "${command[@]}" --shard-index $(((task - first) / step)) --shard-count "$count"
