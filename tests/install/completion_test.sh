#!/usr/bin/env bash
# completion_test.sh MILLRACE
set -euo pipefail
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"
PATH=$(dirname "$1"):$PATH
scripts=$root/scripts/completion
# shellcheck source=scripts/completion/millrace.bash
source "$scripts/millrace.bash"
echo '{"extends": "generic"}' >"gen one.json"

# Each prints what its shell offers at the end of a line.
in_bash() {
  COMP_LINE=$1 COMP_POINT=${#1}
  _millrace millrace "${1##*[ =]}" || true
  echo "${COMPREPLY[*]}"
}
in_fish() {
  # shellcheck disable=SC2016
  fish --no-config -c 'source $argv[1]; complete -C $argv[2]' "$scripts/millrace.fish" "$1" | cut -f1 | xargs -d '\n'
}
# zsh completes only in a terminal, so this stands in for the two functions that it would call.
in_zsh() {
  # shellcheck disable=SC2016
  zsh -fc 'words=(${(z)2}); [[ $2 != *" " ]] || words+=(""); CURRENT=$#words PREFIX=$words[-1]
    compadd() { print -l -- ${@[${@[(i)--]}+1,-1]} }; _files() { print -l $PREFIX*(N) }; compset() {}
    typeset -A compstate; . $1' zsh "$scripts/millrace.zsh" "$1" | xargs -d '\n' || true
}

commands=$(millrace --help | sed -n '/^Subcommands:/I,/^$/s/^  \([a-z]\+\).*/\1/p' | xargs)
has "$commands" "run compile"
[[ $(in_bash 'millrace ') == "$commands" ]] || fail "the commands are not: $commands"
for command in $commands; do
  help=$(millrace "$command" --help)
  has "$help" "Example: millrace $command"
  listed=$(grep -oE '^ +(-[a-z], *)?--[a-z-]+' <<<"$help" | tr ', ' '\n' | grep . | sort | xargs)
  offered=$(in_bash "millrace $command -" | tr ' ' '\n' | sort | xargs)
  [[ $offered == "$listed" ]] || fail "$command offers '$offered', and its help has '$listed'"
done

for shell in bash zsh fish; do
  command -v $shell >/dev/null || { echo "$shell is not installed" && continue; }
  has "$(in_$shell 'millrace ex')" explain
  has "$(in_$shell 'millrace run gen')" generic
  has "$(in_$shell 'millrace run gen')" "gen one.json"
  has "$(in_$shell 'millrace run --verify --json out.json generic res')" resnet50
  lacks "$(in_$shell 'millrace run generic ')" metis
  has "$(in_$shell 'millrace run generic dlrm --ver')" --verify
  has "$(in_$shell 'millrace sweep l2-dlrm --ex')" --exact
  has "$(in_$shell 'millrace sweep l2')" l2-dlrm
  has "$(in_$shell 'millrace show generic --set dram.chan')" dram.channels=
  has "$(in_$shell 'millrace show generic --set=dram.device=hbm')" hbm3-6400
done
[[ $(in_bash 'millrace show generic --set dram.device=hbm3-6') == hbm3-6400 ]] || fail "bash would repeat the key"
