#!/usr/bin/env bash
# Installs aider, the peer in scripts/eval, in an environment of its own in the
# cache. Its release pins all that it depends on. Safe to run again.
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/countersign-aider

[ -x "$dir/bin/python" ] || python3 -m venv "$dir"
"$dir/bin/python" -m pip install -q --disable-pip-version-check --no-compile aider-chat==0.86.2

# This compiles only what aider loads, which would otherwise cost the first case its time.
LITELLM_LOCAL_MODEL_COST_MAP=True env -u PYTHONDONTWRITEBYTECODE "$dir/bin/python" -c 'import aider.main, litellm, networkx, scipy.sparse'
