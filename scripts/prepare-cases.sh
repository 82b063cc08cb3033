#!/usr/bin/env bash
# Fetches what the Jest, Vitest and Maven projects in fixtures/cases need, and
# the tools in fixtures/tools, so that their tests can run with no network.
# Safe to run again.
set -euo pipefail

cases=$(cd "$(dirname "${BASH_SOURCE[0]}")/../fixtures/cases" && pwd)
tools=$(dirname "$cases")/tools

have() {
  command -v "$1" >/dev/null && return
  echo "skipped the $2 cases: $1 is not installed"
  return 1
}

prepare_npm() {
  local manifest project
  for manifest in "$cases"/*/project/package.json "$tools/package.json"; do
    project=$(dirname "$manifest")
    grep -q '"devDependencies"' "$manifest" || continue
    # The copy is made last, so an interrupted install is done again.
    cmp -s "$manifest" "$project/node_modules/.prepared" && continue
    echo "installing the packages of ${project#"$(dirname "$cases")/"}"
    (cd "$project" && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error)
    cp "$manifest" "$project/node_modules/.prepared"
  done
}

prepare_python() {
  cmp -s "$tools/requirements.txt" "$tools/venv/.prepared" && return
  echo "installing the Python tools"
  python3 -m venv --clear "$tools/venv"
  "$tools/venv/bin/python" -m pip install -q --disable-pip-version-check -r "$tools/requirements.txt"
  cp "$tools/requirements.txt" "$tools/venv/.prepared"
}

# Surefire fetches its JUnit provider only when it runs a test, so this runs
# one project's tests, on a copy. All the projects have the same dependencies.
prepare_maven() {
  local poms=("$cases"/*/project/pom.xml)
  local stamp="$HOME/.m2/repository/.countersign-cases"
  cmp -s "${poms[0]}" "$stamp" && return
  echo "fetching Maven's plugins and JUnit"
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp -R "$(dirname "${poms[0]}")/." "$copy"
  if ! (cd "$copy" && mvn -B -Dmaven.test.failure.ignore=true test >mvn.log 2>&1); then
    tail -n 30 "$copy/mvn.log" >&2
    echo "maven could not fetch what the cases need: check the network, then run this again" >&2
    return 1
  fi
  mkdir -p "$(dirname "$stamp")"
  cp "${poms[0]}" "$stamp"
}

if have npm JavaScript; then prepare_npm; fi
if have python3 Python; then prepare_python; fi
if have mvn Maven; then prepare_maven; fi
