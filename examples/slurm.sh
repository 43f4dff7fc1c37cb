#!/bin/sh
# Splits a run into shards as a Slurm job array, and merges them. Run it again to retry what failed.
# Usage, in a folder that the nodes share: slurm.sh SHARDS FOLDER crosscheck|test [OPTION…]
set -eu
shards=$1 folder=$2
shift 2
if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
  part="$folder/part-$SLURM_ARRAY_TASK_ID/"
  [ -e "$part/results.json" ] && exit
  exec spirv-bmc "$@" --jobs "${SLURM_CPUS_PER_TASK:-1}" --shard "$SLURM_ARRAY_TASK_ID/$shards" -o "$part" --force
fi
mkdir -p "$folder"
sbatch --wait --requeue --array "1-$shards" --output "$folder/log-%a.txt" "$0" "$shards" "$folder" "$@" >&2
spirv-bmc merge "$folder"/part-* -o "$folder/whole/" --force
