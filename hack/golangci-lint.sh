#!/bin/sh
# Runs golangci-lint v2: the one on PATH, else conda-forge's, else one built from hack/lint.
set -eu
module=$(dirname "$0")/lint/go.mod
version=$(sed -n 's|.*golangci/golangci-lint/v2 v\([0-9.]*\).*|\1|p' "$module")

# The linter keys its cache by content but stores absolute paths in it, so a result
# from another checkout would escape this one's exclusions and nolint comments.
GOLANGCI_LINT_CACHE=$(cd "$(dirname "$0")/.." && pwd)/bin/lint-cache
export GOLANGCI_LINT_CACHE

# Only version 2 knows this command.
if golangci-lint formatters >/dev/null 2>&1; then
	exec golangci-lint "$@"
fi

if command -v micromamba >/dev/null; then
	prefix=${XDG_CACHE_HOME:-$HOME/.cache}/syncset/golangci-lint-$version
	if [ -x "$prefix/bin/golangci-lint" ] ||
		micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "golangci-lint=$version"; then
		exec "$prefix/bin/golangci-lint" "$@"
	fi
fi

echo "Using golangci-lint $version as a Go tool. Its first build takes a few minutes." >&2
exec go tool -modfile="$module" golangci-lint "$@"
