#!/usr/bin/env bash
# build-wheels.sh [OPTION...]: builds the manylinux_2_28 wheels into dist/, and checks them. The options are CMake's.
#
# The library is compiled once, for every GPU, by this machine's nvcc and by conda-forge's g++ against glibc 2.28.
# Each Python then compiles only the module. The wheel for 3.12 uses the stable ABI, and so serves all later versions.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/manylinux
machine=$(uname -m)
platform=linux-${machine/x86_64/64}
max_bytes=100000000 # PyPI's limit.

conda=$(command -v micromamba mamba conda | head -n 1) || true
if [[ -z $conda ]]; then
  echo "The wheels need conda-forge's compiler: install micromamba, mamba or conda, and run \`make wheels\`." >&2
  exit 1
fi

# environment NAME PACKAGE...
environment() {
  [[ -x $work/$1/bin/pip ]] || "$conda" create --quiet --yes --prefix "$work/$1" --override-channels -c conda-forge pip "${@:2}"
}

environment tools python=3.12 "gxx_$platform=12" "sysroot_$platform=2.28" patchelf
"$work/tools/bin/pip" install --quiet --disable-pip-version-check auditwheel twine
export PATH=$PATH:$work/tools/bin
export CXX=$work/tools/bin/$machine-conda-linux-gnu-g++
export CUDAHOSTCXX=$CXX

cmake --preset manylinux "$@"
cmake --build --preset manylinux
cmake --install "$work/library" --prefix "$work/installed" >/dev/null

rm -rf "$work/wheels" "$work/repaired"
for version in 3.10 3.11 3.12; do
  environment python$version python=$version
  # The oldest systems lack C++20's runtime, so each wheel holds its own, unexported. nanobind strips the module.
  LDFLAGS=-static-libstdc++ "$work/python$version/bin/pip" wheel . --quiet --no-deps --wheel-dir "$work/wheels" \
    -C cmake.source-dir=cmake/wheel -C cmake.define.CMAKE_PREFIX_PATH="$work/installed" -C wheel.py-api=cp312
done

# This copies libgomp into each wheel. It must be conda-forge's, which needs no newer glibc.
LD_LIBRARY_PATH=$work/tools/lib auditwheel repair --plat "manylinux_2_28_$machine" --only-plat \
  --wheel-dir "$work/repaired" "$work"/wheels/*.whl
for wheel in "$work"/repaired/*.whl; do
  auditwheel show "$wheel"
  twine check --strict "$wheel"
  if (($(stat -c %s "$wheel") > max_bytes)); then
    echo "$wheel is larger than PyPI takes." >&2
    exit 1
  fi
done
mkdir -p dist
cp -v "$work"/repaired/*.whl dist
