#!/usr/bin/env bash
# Stores what a released program writes, for tests/e2e/cli/test_released.py: make.sh PROGRAM RELEASE
#
# Tables record absolute paths, so the archive is made, and later unpacked, in one fixed folder.
set -euo pipefail
program=$(realpath "$1")
archive=$(realpath "$(dirname "${BASH_SOURCE[0]}")")/$2.tar.xz
root=/tmp/icekeel-released
export HOME=$root/home ICEKEEL_CATALOG=$root/lake AWS_EC2_METADATA_DISABLED=true
rm -rf $root
mkdir -p $root/drop
cd $root

load() { # TABLE ID...
  local table=$1 id
  shift
  for id in "$@"; do
    printf 'id,name\n%s,row %s\n' "$id" "$id" >"drop/$id.csv"
    "$program" load "$table" "drop/$id.csv" --bookmark drop
  done
}

# A bookmark, a receipt, and a quarantine record of each action.
"$program" create db.cleaned --schema "id bigint, name string"
load db.cleaned 1 2 3 4 5
"$program" compact db.cleaned --yes
"$program" expire db.cleaned --older-than 0s --yes
echo stray >lake/db/cleaned/data/stray.parquet
"$program" orphans db.cleaned --older-than 0s --unsafe-recent --yes

# A saved plan that has not been applied, and a replica.
"$program" create db.planned --schema "id bigint, name string" --sort-by id
load db.planned 5 3 1 4 2
cat >policy.yaml <<'POLICY'
version: 1
tables:
  - match: db.planned
    retention: {older-than: 0s}
POLICY
"$program" plan db.planned --policy policy.yaml --out plan.json
"$program" replicate db.planned --location $root/replica

rm -rf home/.cache
tar --create --xz --format=posix --owner=0 --group=0 --numeric-owner --file "$archive" .
rm -rf $root
