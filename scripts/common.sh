# shellcheck shell=bash disable=SC2034
# The scripts beside this file share these functions. All that they print goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$root/build

build_packages=(g++ cmake ninja-build pkg-config libsystemc-dev libboost-dev nlohmann-json3-dev
  libfmt-dev libcli11-dev nettle-dev zlib1g-dev libzstd-dev libonnx-dev libprotobuf-dev libjs-chart.js catch2
  libpcre2-dev libcminpack-dev python3-jsonschema)
test_packages=(python3-pytest python3-pandas python3-matplotlib)
# Older versions of clang-tidy spend most of their time on the libraries' headers.
lint_packages=(clang-format-19 clang-22 clang-tidy-22 shellcheck eslint flake8 mypy)
sanitizer_packages=(clang-19 libclang-rt-19-dev)

# Without apt, names the programs of these packages that are absent. CMake names the libraries.
list_missing_programs() {
  local package program missing=()
  for package in "$@"; do
    case $package in
      lib* | *-dev | catch2 | fonts-* | python3-*) continue ;;
      g++) program=${CXX:-c++} ;;
      clang-[0-9]*) program=clang++${package#clang} ;;
      ninja-build) program=ninja ;;
      poppler-utils) program=pdftotext ;;
      slurm-client) program=sbatch ;;
      *) program=$package ;;
    esac
    PATH=$PATH:/usr/sbin command -v "${program%% *}" >/dev/null || missing+=("$program")
  done
  ((${#missing[@]})) || return 0
  echo "No apt-get here. Install these with your system's package manager: ${missing[*]}" >&2
  return 1
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    list_missing_programs "$@"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || sudo -v; }; then
      echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Configures the build folder. The arguments go to the first run of CMake only.
# shellcheck disable=SC2120
configure() {
  install_packages "${build_packages[@]}"
  if [[ ! -f $build_dir/CMakeCache.txt ]]; then
    install_packages ccache || echo "Building without ccache, which only saves time." >&2
    cmake -S "$root" -B "$build_dir" -G Ninja "$@" >&2
  elif [[ ! -f $build_dir/compile_commands.json ]]; then
    cmake -S "$root" -B "$build_dir" >&2
  fi
}

build() {
  configure
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}

# Makes `build` and `run_tests` work in build-sanitize.
use_sanitized_build() {
  install_packages "${sanitizer_packages[@]}"
  build_dir=$root/build-sanitize
  configure -DMILLRACE_SANITIZE=ON -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_FLAGS_DEBUG=-gline-tables-only
  export ASAN_OPTIONS=allow_addr2line=1:${ASAN_OPTIONS-}
  export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS-}
}

run_tests() {
  ctest --test-dir "$build_dir" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
}
