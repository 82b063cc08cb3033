#!/usr/bin/env bash
# Sets up a real Ollama and a real model where Ollama's own registry cannot be
# reached, then serves it as "countersign-test" until interrupted.
#
# usage: scripts/real-model.sh [HUGGING_FACE_REPO...]
#
# The server comes from conda-forge, through micromamba. The weights come from
# the first repository that is served. DIR says where both are kept, and
# OLLAMA_HOST where the server listens.
set -euo pipefail

dir=${DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/countersign-real-model}
hub=${HF_ENDPOINT:-https://huggingface.co}
here=$(cd "$(dirname "$0")" && pwd)
export OLLAMA_HOST=${OLLAMA_HOST:-127.0.0.1:11500} OLLAMA_MODELS=$dir/models OLLAMA_NO_CLOUD=1

if [ $# -eq 0 ]; then
	set -- Qwen/Qwen3-4B-GGUF Qwen/Qwen2.5-Coder-1.5B-Instruct Qwen/Qwen2.5-0.5B-Instruct \
		HuggingFaceTB/SmolLM2-135M-Instruct
fi

# fetch REPO downloads a model, and prints what Ollama should import.
fetch() {
	local into=$dir/weights/$1 files file from
	case $1 in
	*-GGUF) files=("$(basename "$1" -GGUF)-Q4_K_M.gguf") from=$into/${files[0]} ;;
	*) files=(config.json generation_config.json tokenizer.json tokenizer_config.json model.safetensors) from=$into ;;
	esac
	mkdir -p "$into"
	for file in "${files[@]}"; do
		[ -f "$into/$file" ] && continue
		curl -fsSL -o "$into/$file.part" "$hub/$1/resolve/main/$file" || return 1
		mv "$into/$file.part" "$into/$file"
	done
	echo "$from"
}

for repo in "$@"; do
	from=$(fetch "$repo") && break
	echo "$repo is not served" >&2
done
if [ -z "$from" ]; then
	echo "no model could be fetched; name another repository" >&2
	exit 1
fi

ollama=$dir/env/bin/ollama
[ -x "$ollama" ] || micromamba create -y -q -p "$dir/env" -c conda-forge 'ollama=0.24.0=cpu*'

"$ollama" serve >"$dir/server.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null' EXIT
until "$ollama" list >/dev/null 2>&1; do
	kill -0 "$server" 2>/dev/null || { cat "$dir/server.log" >&2; exit 1; }
	sleep 0.2
done

# An imported model has tools only if its template speaks of them.
printf 'FROM %s\nPARAMETER stop <|im_end|>\nTEMPLATE """%s\n"""\n' "$from" "$(cat "$here/chatml.tmpl")" >"$dir/Modelfile"
"$ollama" create countersign-test -f "$dir/Modelfile" >"$dir/create.log" 2>&1 || { cat "$dir/create.log" >&2; exit 1; }

echo "Serving $repo. Use it with: agent --host $OLLAMA_HOST --model countersign-test"
wait "$server"
