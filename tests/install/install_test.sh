#!/usr/bin/env bash
# install_test.sh CASE BUILD_FOLDER CMAKE_OPTION...
set -euo pipefail
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"
case=$1 build=$2 toolchain=("${@:3}")

check_program() {
  local millrace=$1/bin/millrace data=$1/share/millrace
  has "$("$millrace" --version)" "$("$build/millrace" --version)"
  # The checkout is still there, and has no such preset.
  echo '{"extends": "generic", "cores": {"count": 2}}' >"$data/configs/soc/only-here.json"
  has "$("$millrace" run only-here dlrm --param batch=8 --out run)" "dlrm on only-here"
  has "$(<run/report.html)" "Chart.js"
  ln -s "$millrace" link
  has "$(./link --complete run only)" only-here
  rm "$data/configs/soc/only-here.json"
  [[ $("$millrace" list) == $("$build/millrace" list) ]] || fail "it lists other files than the build"
  has "$("$millrace" sweep pcie-frame-rate --out study --shard 1/100 2>&1)" pcie-frame-rate
  [[ -f $1/share/bash-completion/completions/millrace ]] || fail "bash's completion is missing"
  has "$(MILLRACE_DATA=$work/nowhere "$millrace" show generic 2>&1)" MILLRACE_DATA
}

# check_python FOLDER: the package in that folder runs ResNet-50, which has 4.09 GMAC.
check_python() {
  [[ -f $1/millrace/py.typed ]] || fail "the Python package is not marked as typed"
  has "$(PYTHONPATH=$1 "$python" -c 'import millrace
ops = millrace.frame(millrace.run("generic", "resnet50"))
print(millrace.__file__, round(ops.macs.sum() / 1e9, 2))')" "$1/millrace/__init__.py 4.09"
}

# Commits these files of the checkout as they are now to the folder `repository`.
make_repository() {
  mkdir repository
  cp -r "${@/#/$root/}" repository
  git -C repository init --quiet --initial-branch=main
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit --quiet --message=Snapshot
}

# Warnings are the example's own choice, and errors in it.
check_example() {
  cmake -S "$root/docs/example" -B example "${toolchain[@]}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DCMAKE_CXX_FLAGS='-Wall -Werror' "$@"
  cmake --build example --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  local output flags
  output=$(example/platform)
  has "$output" "The copy is right"
  # The processor writes and reads 64 KiB, and so does the DMA engine.
  has "$output" "DRAM moved $((4 * 65536)) bytes"
  flags=$(grep '"command".*platform\.cpp' example/compile_commands.json)
  for ours in -Wconversion -ffp-contract -O2 -flto SC_INCLUDE; do lacks "$flags" $ours; done
}

install_and_move() {
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv first "$work/moved prefix"
}

moved_prefix() {
  install_and_move
  check_program "$work/moved prefix"
}

debian_packages() {
  needs dpkg-deb dpkg-shlibdeps file
  dpkg-query -W libsystemc-dev >/dev/null || needs "Debian's SystemC"
  ! grep -q '^SystemCLanguage_DIR:PATH=/' "$build/CMakeCache.txt" || needs "Debian's SystemC"
  cpack --config "$build/CPackConfig.cmake" -B packages
  dpkg-deb --extract packages/millrace_*.deb unpacked
  check_program "$work/unpacked/usr"
  [[ -f unpacked/usr/share/zsh/vendor-completions/_millrace ]] || fail "zsh's completion is missing"

  local depends library owners
  depends=$(dpkg-deb --field packages/millrace_*.deb Depends)
  has "$depends" libc6
  for library in $(objdump -p unpacked/usr/bin/millrace | awk '$1 == "NEEDED" { print $2 }'); do
    owners=$(dpkg-query --search "*/$library" | cut -d: -f1)
    grep -qwFf <(echo "$owners") <<<"$depends" || fail "nothing in '$depends' has $library"
  done
  has "$(dpkg-deb --field packages/libmillrace-dev_*.deb Depends)" libsystemc-dev
  has "$(dpkg-deb --contents packages/libmillrace-dev_*.deb)" millrace-config.cmake

  has "$(unpacked/usr/bin/millrace run generic resnet50)" "resnet50 on generic"
  has "$(dpkg-deb --field packages/millrace_*.deb Recommends)" python3-pandas
  needs_python pandas
  check_python "$work/unpacked/usr/lib/python3/dist-packages"
}

pip_from_git() {
  needs git
  needs_python pip setuptools wheel pandas
  make_repository scripts
  "$python" -m pip install --no-index --no-deps --no-build-isolation --no-cache-dir --target site \
    "git+file://$work/repository#subdirectory=scripts/python"
  install_and_move
  PATH="$work/moved prefix/bin:$PATH" check_python "$work/site"
}

# With another compiler where there is one, since only ours could read its link-time objects.
found_package() {
  install_and_move
  local other=()
  if command -v clang++-19 >/dev/null; then other=(-DCMAKE_CXX_COMPILER=clang++-19); fi
  check_example -DCMAKE_PREFIX_PATH="$work/moved prefix" "${other[@]}"
  if grep -r "$root" "moved prefix"/lib*/ --include='*.cmake'; then fail "it names the checkout"; fi
}

fetched_content() {
  needs git
  make_repository CMakeLists.txt models configs scripts sim tests
  check_example -DMILLRACE_URL="file://$work/repository"
  for unwanted in Catch2 CLI11 nlohmann ONNX CHART_JS Nettle Protobuf; do
    if grep "$unwanted" example/CMakeCache.txt; then fail "it looked for $unwanted"; fi
  done
  has "$(grep '^CMAKE_BUILD_TYPE' example/CMakeCache.txt)." "=."
}

missing_dependencies() {
  local output program
  output=$(cmake -S "$root" -B lacking "${toolchain[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON \
    -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON 2>&1) && fail "it configured without fmt"
  has "$output" libfmt-dev
  has "$output" libcli11-dev
  lacks "$output" libboost-dev

  mkdir programs
  for program in bash dirname c++ cmake pkg-config; do ln -s "$(command -v $program)" programs; done
  output=$(CXX='' PATH=$work/programs "$root/scripts/run" 2>&1) && fail "it ran without ninja"
  has "$output." "package manager: ninja."
}

"$case"
