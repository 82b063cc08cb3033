#!/usr/bin/env bash
# Sets up a real Ollama and a real model where Ollama's own registry cannot be
# reached, then serves it as "countersign-test" until interrupted.
#
# usage: scripts/real-model.sh
#
# The server comes from conda-forge, through micromamba. The model is SmolLM3-3B
# from Hugging Face, quantised to 2 GB, with its thinking turned off. Setting up
# takes 15 GB for a while. DIR says where both are kept, and OLLAMA_HOST where
# the server listens.
set -euo pipefail

dir=${DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/countersign-real-model}
hub=${HF_ENDPOINT:-https://huggingface.co}
here=$(cd "$(dirname "$0")" && pwd)
export OLLAMA_HOST=${OLLAMA_HOST:-127.0.0.1:11500} OLLAMA_MODELS=$dir/models OLLAMA_NO_CLOUD=1

repo=HuggingFaceTB/SmolLM3-3B
name=countersign-test
work=$dir/import
imported=$dir/imported-${repo#*/}
ollama=$dir/env/bin/ollama
[ -x "$ollama" ] || micromamba create -y -q -p "$dir/env" -c conda-forge 'ollama=0.24.0=cpu*'

"$ollama" serve >"$dir/server.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null' EXIT
until "$ollama" list >/dev/null 2>&1; do
	kill -0 "$server" 2>/dev/null || { cat "$dir/server.log" >&2; exit 1; }
	sleep 0.2
done

fetch_weights() {
	mkdir -p "$work/weights"
	for file in config.json tokenizer.json model-0000{1,2}-of-00002.safetensors; do
		[ -f "$work/weights/$file" ] && continue
		curl -fsSL -o "$work/part" "$hub/$repo/resolve/main/$file"
		mv "$work/part" "$work/weights/$file"
	done
}

convert() {
	python3 -m venv "$work/tools"
	"$work/tools/bin/pip" install -q gguf==0.19.0
	"$work/tools/bin/python" "$here/model/to_gguf.py" "$work/weights" "$work/whole.gguf"
}

quantise() {
	micromamba create -y -q -p "$work/llama" -c conda-forge 'llama.cpp=*=cpu*'
	"$work/llama/bin/llama-quantize" "$work/whole.gguf" "$work/model.gguf" Q4_K_M
	rm "$work/whole.gguf"
}

# An imported model has tools only if its template speaks of them.
import_model() {
	printf 'FROM %s\nPARAMETER stop <|im_end|>\nTEMPLATE """%s"""\n' "$work/model.gguf" "$(cat "$here/model/chat.tmpl")" >"$work/Modelfile"
	"$ollama" create "$name" -f "$work/Modelfile"
}

if [ ! -f "$imported" ]; then
	echo "Importing $repo; see $dir/import.log"
	{
		fetch_weights
		convert
		quantise
		import_model
	} >"$dir/import.log" 2>&1
	rm -r "$work"
	touch "$imported"
fi

echo "Serving $repo. Use it with: agent --host $OLLAMA_HOST --model $name"
wait "$server"
