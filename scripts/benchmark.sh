#!/usr/bin/env bash
# Reproduces the figures in docs/benchmarks.md, each beside its peer, on Linux.
#
# usage: scripts/benchmark.sh [speed|size|kill|goals|verdicts|search|locate|injected|model]...
#
# With no argument it runs every part, which can take two hours. The peers are
# git, rg, bwrap and GNU time. The model part needs scripts/real-model.sh to be
# serving, or HOST and MODEL to name another.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CGO_ENABLED=0
go build -trimpath -ldflags='-s -w' -tags urfave_cli_no_docs -o "$work/bin/" ./cmd/...
go build -o "$work/eval" ./scripts/eval

# bench PACKAGE PATTERN RUNS
bench() { go test "$1" -run '^$' -bench "$2" -benchtime "$3x" -timeout 0 | grep '^Benchmark'; }

# faults LANGUAGE makes the injected cases, once, and prints their folder.
faults() {
	[ -d "$work/$1" ] || "$work/eval" inject -language "$1" -seed 77 -count 20 -out "$work/$1" >&2
	echo "$work/$1"
}

[ $# -gt 0 ] || set -- speed size kill goals verdicts search locate injected model
for part in "$@"; do
	printf '\n== %s\n' "$part"
	case $part in
	speed)
		bench ./e2e . 21
		bench ./cmd/approve . 21
		bench ./cmd/approve/internal/apply Flushes 21
		bench ./cmd/agent/internal/sandbox Overhead 51
		bench ./cmd/agent/internal/sandbox WarmTrial 9
		bench ./workspace Ripgrep 5
		;;
	size) wc -c "$work"/bin/* ;;
	kill) go run ./scripts/killtest -approve "$work/bin/approve" ;;
	goals) COUNTERSIGN_BIN=$work/bin scripts/real/goals.py ;;
	verdicts) COUNTERSIGN_BIN=$work/bin scripts/real/verdicts.py ;;
	search)
		"$work/eval" run -bin "$work/bin" -kind single-token
		for kind in one-line distant missing-logic two-file wrong-test; do
			"$work/eval" run -bin "$work/bin" -kind $kind -language python -budget 10s
		done
		;;
	locate)
		for language in python go; do "$work/eval" locate -bin "$work/bin" -cases "$(faults $language)"; done
		;;
	injected)
		for language in python go; do "$work/eval" run -bin "$work/bin" -cases "$(faults $language)" -name '00[0-9]'; done
		;;
	model)
		"$work/eval" run -bin "$work/bin" -engines model-code,model-tools,loop -limit "${LIMIT:-1h}" \
			-language python -agent-flags '--max-steps 3' \
			-host "${HOST:-127.0.0.1:11500}" -model "${MODEL:-countersign-test}"
		;;
	*)
		echo "there is no part called $part" >&2
		exit 2
		;;
	esac
done
