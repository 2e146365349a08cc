#!/usr/bin/env bash
# Checks that every relative link of the manual leads to a file and a heading, and that the README
# links to every page. Run it in the top folder of a checkout.
set -euo pipefail

faults=0
fault() {
  echo "$1"
  faults=$((faults + 1))
}

# Prints a page with its code blocks blanked, so that its lines keep their numbers.
prose() {
  sed -E '/^\x60{3}/,/^\x60{3}/s/.*//' "$1"
}

# Prints the anchor of each heading of a page, as GitHub makes it.
anchors() {
  prose "$1" | sed -nE '/^#+ /{ s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p }'
}

mapfile -t pages < <(find docs -name '*.md' | sort)
for page in README.md "${pages[@]}"; do
  while IFS=: read -r number link; do
    [[ $link != *://* ]] || continue
    path=${link%%#*}
    target=$page
    [[ -z $path ]] || target=$(dirname "$page")/$path
    if [[ ! -e $target ]]; then
      fault "$page:$number: there is no $path"
    elif [[ $link == *'#'* ]] && ! grep -qFx -- "${link#*#}" <(anchors "$target"); then
      fault "$page:$number: no heading matches $link"
    fi
  done < <(prose "$page" | grep -noP '\]\(\K[^)]+')

  while read -r anchor; do
    fault "$page: two headings have the anchor #$anchor"
  done < <(anchors "$page" | sort | uniq -d)
done

for page in "${pages[@]}"; do
  grep -qF "]($page)" README.md || fault "README.md does not link to $page"
done

((faults == 0))
