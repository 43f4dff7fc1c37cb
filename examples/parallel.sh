#!/bin/sh
# Splits a run into shards with GNU parallel, and merges them. Run it again to retry what failed.
# Usage: parallel.sh SHARDS FOLDER crosscheck|test [OPTION…]
# For several machines that share this folder, set PARALLEL='--sshloginfile HOSTS --workdir .'
set -eu
shards=$1 folder=$2
shift 2
mkdir -p "$folder"
# Old results must not pass for those of new options, or of a new tool at the same path.
[ -e "$folder/command" ] || printf '%s\n' "$shards" "$@" > "$folder/command"
if [ -e "$folder/whole/results.json" ] || ! printf '%s\n' "$shards" "$@" | cmp -s - "$folder/command"; then
  echo "$folder holds a finished or different run: name a new folder" >&2
  exit 2
fi
# The index has a name that no option holds, since {in} and {out} must get through unchanged.
seq "$shards" | parallel --quote -I @shard@ --joblog "$folder/jobs.log" --resume-failed \
  spirv-bmc "$@" --jobs 1 --shard "@shard@/$shards" -o "$folder/part-@shard@/" --force >&2
spirv-bmc merge "$folder"/part-* -o "$folder/whole/" --force
