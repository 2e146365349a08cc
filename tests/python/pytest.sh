#!/usr/bin/env bash
# pytest.sh PROGRAM FOLDER MODULE...: runs the folder's tests with a Python that has those modules.
set -euo pipefail
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/../install/checks.sh"

needs_python pytest "${@:3}"
export MILLRACE_PROGRAM=$1 PYTHONPATH=$root/scripts/python PYTHONDONTWRITEBYTECODE=1
"$python" -m pytest --quiet -p no:cacheprovider --basetemp="$work/pytest" "$2"
