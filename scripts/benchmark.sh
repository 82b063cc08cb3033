#!/usr/bin/env bash
# Reproduces the figures in docs/benchmarks.md, each beside its peer, on Linux.
#
# usage: scripts/benchmark.sh [PART]...
#
# The parts are listed below. With no argument it runs them all, which takes many hours.
# The peers are git, rg, bwrap, GNU time, mutmut and aider.
#
# The last three parts need scripts/real-model.sh to be serving. The model part goes
# on where it was stopped.
#
#   BIN          a folder with another agent and approve, for every part but speed
#   HOST, MODEL  another Ollama server and model
#   RESULTS      where the model part keeps results; by default, a folder for each build
set -euo pipefail

parts=(
	speed size kill goals verdicts applications search injected real rates culprits locate oracle reports mcp
	effects effects-cost refactors outdated set-ups kinds services
	model conversation model-reports
)
[ $# -gt 0 ] || set -- "${parts[@]}"
[ -z "${BIN:-}" ] || BIN=$(realpath "$BIN")
cd "$(dirname "$0")/.."

export CGO_ENABLED=0
if [ -z "${BIN:-}" ]; then
	BIN=$(mktemp -d)
	trap 'rm -rf "$BIN"' EXIT
	go build -trimpath -ldflags='-s -w' -tags urfave_cli_no_docs -o "$BIN/" ./cmd/...
fi
cache=${XDG_CACHE_HOME:-$HOME/.cache}
faults=$cache/countersign-cases
server=(--host "${HOST:-127.0.0.1:11500}" --model "${MODEL:-countersign-test}")

# bench PACKAGE PATTERN RUNS
bench() { go test "$1" -run '^$' -bench "$2" -benchtime "$3x" -timeout 0 | grep '^Benchmark'; }

# measure COMMAND [OPTION]...
measure() { python3 scripts/eval "$@" --bin "$BIN"; }

build_faults() { python3 scripts/eval build >&2; }

release=$cache/countersign-a8e4577
build_release() {
	mkdir -p "$release"
	git archive a8e4577 | tar -x -C "$release"
	go -C "$release" build -o bin/ ./cmd/...
}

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
	size) wc -c "$BIN/agent" "$BIN/approve" ;;
	kill) go run ./scripts/killtest -approve "$BIN/approve" ;;
	goals | verdicts | applications | culprits | services) measure "$part" ;;
	refactors | outdated | set-ups) measure "$part" report ;;
	kinds)
		build_faults
		measure kinds --cases "$faults/report"
		;;
	search) measure run --kind single-token ;;
	injected)
		python3 scripts/eval inject --seed 2 report >&2
		measure run --cases "$cache/countersign-injected/report" --name='-2-[0-9]+$'
		;;
	real)
		build_faults
		measure run --cases "$faults/report" --budget 15s
		;;
	rates)
		build_faults
		measure rates
		python3 scripts/eval peer-rate
		;;
	locate | oracle)
		build_faults
		for half in tune report; do
			printf '\n-- %s\n' $half
			measure "$part" --cases "$faults/$half"
			[ "$part" = oracle ] || measure locate --cases "$faults/$half" --unnamed
		done
		;;
	effects)
		build_faults
		# The search of this release files every edit that passes, so it is the source of wrong patches.
		build_release
		for cases in "$faults/report" "$faults/tune" fixtures/cases; do
			python3 scripts/eval run --bin "$release/bin" --cases "$cases" --language python,javascript --budget 20s --results "$release/results" >&2
			measure effects --cases "$cases" "$release/results"
		done
		;;
	effects-cost)
		build_faults
		measure effects-cost --cases "$faults/report"
		;;
	reports)
		build_faults
		measure reports
		;;
	mcp) BIN=$BIN scripts/mcp-client.sh ;;
	model)
		build_faults
		scripts/prepare-aider.sh
		build_release
		results=${RESULTS:-$cache/countersign-results/$(sha256sum "$BIN/agent" | cut -c1-12)}
		mkdir -p "$results"
		# Only tokens end a case, so every time limit is out of the way.
		echo 'stall_timeout: 60m' >"$results/config.yaml"
		limits=(--tokens 6000 --timeout 120m --config "$results/config.yaml" --aider-flags=--timeout=3600)
		repairs=(run --cases "$faults/report" --first 20 "${limits[@]}" "${server[@]}")
		measure "${repairs[@]}" --engines model,aider --results "$results"
		printf '\n-- the release\n'
		BIN=$release/bin measure "${repairs[@]}" --engines model --results "$results/release"
		;;
	conversation) measure conversation "${server[@]}" ;;
	model-reports)
		build_faults
		measure reports --timeout 2m30s "${server[@]}"
		;;
	*)
		echo "there is no part called $part: choose from ${parts[*]}" >&2
		exit 2
		;;
	esac
done
