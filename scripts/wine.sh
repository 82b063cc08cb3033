#!/usr/bin/env bash
# Takes the Windows programs through fix, preview, apply and undo under Wine, on
# a CRLF copy of the calculator in a folder with a space in its name.
#
# It needs wine, x86_64-w64-mingw32-gcc, and micromamba for a Windows Python.
# DIR says where the Wine prefix and that Python are kept.
set -euo pipefail
cd "$(dirname "$0")/.."

dir=${DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/countersign-wine}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export WINEPREFIX=$dir/prefix WINEDEBUG=-all
mkdir -p "$dir"

[ -f "$dir/python/python.exe" ] || micromamba create -y -q -p "$dir/python" --platform win-64 -c conda-forge python=3.11
[ -d "$WINEPREFIX" ] || wine wineboot --init

# Go's runtime needs ProcessPrng, which Wine 8 lacks.
x86_64-w64-mingw32-gcc -shared -x c - -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
C

GOOS=windows GOARCH=amd64 go build -o "$work" ./cmd/...
cp -r fixtures/calculator "$work/my project"
cd "$work/my project"
sed -i 's/$/\r/' ./*.py
cp calculator.py ../before
sed 's,//,/,' calculator.py >../after

export WINEPATH="Z:$dir/python" COUNTERSIGN_STATE_DIR="Z:$work/state"

# expect CODE PROGRAM ARGS... runs a Windows program, which must exit with CODE.
expect() {
	local want=$1 code=0
	shift
	printf '\n$ %s\n' "$*"
	wine "$@" </dev/null 2>&1 | cat || code=$?
	[ "$code" = "$want" ] || { echo "exit code $code, want $want" >&2; exit 1; }
}

expect 0 ../agent.exe fix --engine search
cmp calculator.py ../before
expect 0 ../approve.exe
expect 0 ../approve.exe --approve
cmp calculator.py ../after
expect 0 python -B -m unittest
expect 0 ../approve.exe undo
cmp calculator.py ../before

for name in NUL con.txt calculator.py:stream 'calculator.py.' 'C:\\x'; do
	printf '{"relative_path":"%s","old_text":"","new_text":"x","rationale":"r","sha256":""}' "$name" >../flat.json
	expect 3 ../approve.exe ../flat.json --approve
done
echo "All of it held."
