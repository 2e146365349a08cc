# shellcheck shell=bash
# Shared by the tests beside this file. They run in a folder of their own, outside the checkout.

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
unset MILLRACE_DATA MILLRACE_PROGRAM

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

has() { [[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"; }
lacks() { [[ $1 != *"$2"* ]] || fail "did not expect '$2' in: $1"; }

needs() {
  for program in "$@"; do
    command -v "$program" >/dev/null || { echo "Skipped: $program is not installed" && exit 77; }
  done
}

# Sets `python` to one that has these modules. Debian's packages serve only Debian's own Python.
needs_python() {
  local has_all='import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
  for python in /usr/bin/python3 python3; do
    if "$python" -c "$has_all" "$@" 2>/dev/null; then return; fi
  done
  echo "Skipped: there is no Python with $*" && exit 77
}
