#!/usr/bin/env bash
# Installs aider, the peer in scripts/eval, in an environment of its own in the
# cache. Its release pins all that it depends on. Safe to run again.
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/countersign-aider

[ -x "$dir/bin/python" ] || python3 -m venv "$dir"
"$dir/bin/python" -m pip install -q --disable-pip-version-check aider-chat==0.86.2
