#!/usr/bin/env bash
# Gives validate_chips a made-up chip, whose figures can be worked out by hand.
set -euo pipefail
program=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/product.json" <<'END'
{ "params": { "m": 10 },
  "tensors": { "a": { "shape": ["$m", 10], "dtype": "i8" }, "b": { "shape": [10, 10], "dtype": "i8" },
               "c": { "shape": ["$m", 10], "dtype": "i8" } },
  "ops": [{ "op": "matmul", "name": "a.b", "a": "a", "b": "b", "to": "c" }] }
END

pins=''
# check FIELDS STATUS TEXT [FLAG]: a second row with those fields ends so, and prints that text.
check() {
  local common='"group": "g", "workload": "product.json", "unit": "u", "source": "s"' status=0
  cat >"$work/chip.json" <<END
{ "chip": "toy", "config": "generic", $pins "rows": [
  { "name": "one", $common, "metric": "macs", "measured": 800, "fitted": true },
  { "name": "two", $common, $1 } ] }
END
  "$program" "$work/chip.json" "${@:4}" >"$work/out" 2>&1 || status=$?
  if ((status != $2)) || ! grep -qF -- "$3" "$work/out"; then
    echo "With $1: expected status $2 and '$3', got status $status and:"
    cat "$work/out"
    exit 1
  fi
}

# The product has 1,000 MACs, so the first row is 25% off.
check '"metric": "macs", "measured": 2000' 0 '| toy | g | 1 | 50.0% | 50.0% | 1 | 25.0% | 25.0% |'
check '"metric": "macs", "measured": 2000, "scale": 3' 0 '| 2,000 | 3,000 | u | +50.0% |'
check '"metric": "macs", "measured": 2000, "tolerance": 0.51' 0 '-50.0%'
check '"metric": "macs", "measured": 2000, "tolerance": 0.49' 1 'MISSED'
check '"metric": "macs", "measured": 2000, "tolerance": 0.49, "slow": true' 0 '| g | | | | 1 |' --quick
check '"metric": "max", "measured": 1' 2 "unknown metric 'max'"
check '"metric": "macs", "measured": 1, "kind": "published arithmetic"' 0 '| published arithmetic |'
check '"metric": "macs", "measured": 1000' 2 "names no file in 'pins'" --update

# With 1,000 MACs pinned, the error may neither grow nor shrink, whatever the tolerance.
pins='"pins": "pins.json",'
row='"metric": "macs", "measured": 2000, "tolerance": 0.9'
check "$row" 0 '-50.0%' --update
check "$row"', "scale": 1.004' 0 '-49.8%'
check "$row"', "scale": 0.99' 1 'MOVED from its pinned error of -50.0%'
check "$row"', "params": {"m": 11}' 1 'MOVED from its pinned error of -50.0%'
check "$row"', "params": {"m": 11}' 0 '-45.0%' --update
check "$row"', "params": {"m": 11}' 0 '-45.0%'
check "$row"', "scale": 0.1' 1 'MISSED' --update
echo '{ "simulated": { "one": 1000 } }' >"$work/pins.json"
check "$row" 2 "the row 'two' has no pin"

# A path that names another file does not replace it.
pins='"pins": "product.json",'
check "$row" 2 'product.json' --update
grep -q matmul "$work/product.json"
