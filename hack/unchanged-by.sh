#!/bin/sh
# Usage: unchanged-by.sh COMMAND PATH...
# Runs COMMAND, and fails if it changes anything under the paths. It compares with the files as they
# were, not with the last commit, so it also works among uncommitted changes.
set -eu
command=$1
shift

before=$(mktemp -d)
trap 'rm -rf "$before"' EXIT
cp -R "$@" "$before"
sh -c "$command"

status=0
for path; do
	diff -ru "$before/$path" "$path" || status=1
done
[ $status = 0 ] || echo "Generated files were out of date. They are current now: commit them." >&2
exit $status
