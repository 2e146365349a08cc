#!/usr/bin/env bash
# Holds the layout of docs/how-it-works/code.md. Run it in the top folder of a checkout.
set -euo pipefail

# A folder may include those on earlier lines, and not those on its own line or a later one.
layers=(
  models/kit/base
  models/kit/event
  models/kit/stats
  models/kit/tlm
  "models/sram models/dram models/dma models/host models/pcie models/link"
  models/cache
  models/core
  models/fabric
  sim/io
  sim/machine
  sim/ir
  sim/frontend
  sim/compile
  sim/result
  sim/soc
  sim/runtime
  sim/study
  sim/report
  sim/cli
)
most_files=32

faults=0
fault() {
  echo "$1"
  faults=$((faults + 1))
}

declare -A rank
for index in "${!layers[@]}"; do
  for folder in ${layers[index]}; do rank[$folder]=$index; done
done

# Sets `folder` to the listed folder that holds a file, or to nothing.
find_folder() {
  # The library's manual shows this header at this path.
  [[ $1 == models/kit/run_ahead.hpp ]] && folder=models/kit/event && return
  folder=${1%/*}
  while [[ $folder == */* && ! -v rank[$folder] ]]; do folder=${folder%/*}; done
  [[ -v rank[$folder] ]] || folder=
}

# The lists are made before the loops, where a failure of grep or find would go unnoticed.
directive='^\s*#\s*include\s*'
includes=$(grep -rE --include='*.[ch]pp' "$directive"'("|<(models|sim|tests|\.\.?)/)' models sim) ||
  { echo "the includes of models and sim could not be read" && exit 1; }
file_counts=$(find sim -type f -printf '%h\n' | sort | uniq -c)

while IFS='"<>' read -r place header _; do
  [[ $header == +([a-z_]).inc ]] && continue # The build generates these.
  file=${place%%:*}
  find_folder "$file" && own=$folder
  find_folder "$header" && used=$folder
  if [[ -z $own ]]; then
    fault "$file is in no folder of the layout"
  elif [[ /$header == */@(.|..)/* ]]; then
    fault "$file includes $header, which is not a plain path from the top folder"
  elif [[ -z $used ]]; then
    fault "$file includes $header, which is in no folder of the layout"
  elif [[ $own != "$used" ]] && ((rank[$used] >= rank[$own])); then
    fault "$file includes $header, but $used does not come before $own"
  elif [[ $own == sim/@(result|soc|runtime) && $used == sim/compile ]]; then
    fault "$file includes $header, but knows the compiler only through sim/ir"
  fi
done <<<"$includes"

while read -r count folder; do
  ((count <= most_files)) || fault "$folder holds $count files side by side; give it subfolders"
done <<<"$file_counts"

((faults == 0))
