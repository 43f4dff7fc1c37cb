#!/bin/sh
# Splits a run into shards as a Slurm job array, and merges them. Run it again to retry what failed.
# Usage, in a folder that the nodes share: slurm.sh SHARDS FOLDER crosscheck|test [OPTION…]
set -eu
shards=$1 folder=$2
shift 2
if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
  task=$SLURM_ARRAY_TASK_ID
  [ -e "$folder/done-$task" ] && exit
  spirv-bmc "$@" --jobs "${SLURM_CPUS_PER_TASK:-1}" --shard "$task/$shards" -o "$folder/part-$task/" --force
  exec touch "$folder/done-$task"
fi
mkdir -p "$folder"
# Old results must not pass for those of new options, or of a new tool at the same path.
[ -e "$folder/command" ] || printf '%s\n' "$shards" "$@" > "$folder/command"
if [ -e "$folder/whole/results.json" ] || ! printf '%s\n' "$shards" "$@" | cmp -s - "$folder/command"; then
  echo "$folder holds a finished or different run: name a new folder" >&2
  exit 2
fi
sbatch --wait --requeue --array "1-$shards" --output "$folder/log-%a.txt" "$0" "$shards" "$folder" "$@" >&2
spirv-bmc merge "$folder"/part-* -o "$folder/whole/" --force
