#!/usr/bin/env bash
# Reproduces the figures in docs/benchmarks.md, each beside its peer, on Linux.
#
# usage: scripts/benchmark.sh [speed|size|kill|goals|verdicts|applications|search|injected|real|rates|culprits|
#                            locate|oracle|reports|mcp|model|conversation|model-reports]...
#
# With no argument it runs every part, which takes hours. The peers are git, rg,
# bwrap, GNU time, mutmut and aider.
#
# The last three parts need scripts/real-model.sh to be serving. The model part goes
# on where it was stopped.
#
#   HOST, MODEL  another Ollama server and model
#   RELEASED     a folder with the first release's agent and approve, to compare
#   TIMEOUT      the time for each case and system
#   RESULTS      where results are kept; by default, one folder for each commit
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cache=${XDG_CACHE_HOME:-$HOME/.cache}
export CGO_ENABLED=0
go build -trimpath -ldflags='-s -w' -tags urfave_cli_no_docs -o "$work/bin/" ./cmd/...
go build -o "$work/eval" ./scripts/eval

# bench PACKAGE PATTERN RUNS
bench() { go test "$1" -run '^$' -bench "$2" -benchtime "$3x" -timeout 0 | grep '^Benchmark'; }

[ $# -gt 0 ] || set -- speed size kill goals verdicts applications search injected real rates culprits locate oracle reports mcp model conversation model-reports
for part in "$@"; do
	printf '\n== %s\n' "$part"
	case $part in
	speed)
		bench ./e2e . 21
		bench ./cmd/agent/internal/assist/tools ReadHistory 7
		bench ./cmd/approve . 21
		bench ./cmd/approve/internal/apply Flushes 21
		bench ./cmd/agent/internal/run/sandbox Overhead 51
		bench ./cmd/agent/internal/run/sandbox WarmTrial 9
		bench ./workspace Ripgrep 5
		;;
	size) wc -c "$work"/bin/* ;;
	kill) go run ./scripts/killtest -approve "$work/bin/approve" ;;
	applications) COUNTERSIGN_BIN=$work/bin scripts/real/applications.py ;;
	goals) COUNTERSIGN_BIN=$work/bin scripts/real/goals.py ;;
	verdicts) COUNTERSIGN_BIN=$work/bin scripts/real/verdicts.py ;;
	search) "$work/eval" run -bin "$work/bin" -kind single-token ;;
	injected)
		scripts/real/inject.py --seed 2 report >&2
		"$work/eval" run -bin "$work/bin" -cases "$cache/countersign-injected/report" -name '-2-[0-9]+$'
		;;
	real)
		scripts/real/cases.py >&2
		"$work/eval" run -bin "$work/bin" -cases "$cache/countersign-cases/report" -budget 15s
		;;
	rates | culprits | reports)
		scripts/real/cases.py >&2
		COUNTERSIGN_BIN=$work/bin "scripts/real/$part.py"
		if [ "$part" = rates ]; then scripts/real/peer_rate.py; fi
		;;
	mcp) scripts/mcp-client.sh ;;
	locate | oracle)
		scripts/real/cases.py >&2
		for half in tune report; do
			printf '\n-- %s\n' $half
			"$work/eval" "$part" -bin "$work/bin" -cases "$cache/countersign-cases/$half"
		done
		;;
	model)
		scripts/real/cases.py >&2
		scripts/prepare-aider.sh
		"$work/eval" run -set headline -bin "$work/bin" -released "${RELEASED:-}" \
			-engines "${RELEASED:+released,}model,auto,aider" -timeout "${TIMEOUT:-2m}" \
			-host "${HOST:-127.0.0.1:11500}" -model "${MODEL:-countersign-test}" \
			-results "${RESULTS:-$cache/countersign-results/$(git describe --always --dirty)}"
		;;
	conversation) COUNTERSIGN_BIN=$work/bin scripts/real/conversation.py "${HOST:-127.0.0.1:11500}" "${MODEL:-countersign-test}" ;;
	model-reports) COUNTERSIGN_BIN=$work/bin scripts/real/reports.py --minutes 2.5 --host "${HOST:-127.0.0.1:11500}" --model "${MODEL:-countersign-test}" ;;
	*)
		echo "there is no part called $part" >&2
		exit 2
		;;
	esac
done
