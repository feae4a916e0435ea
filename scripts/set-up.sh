#!/usr/bin/env bash
# set-up.sh GROUP...: installs what is missing on Debian or Ubuntu, and says what it installs.
# The groups are build, test, java, bench, docs, fuzz and lint.
# Python tools go into build/venv. CUDA is never installed.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=build/venv
packages=()
requirements=()

want_program() { command -v "$1" >/dev/null || packages+=("$2"); }

want_packages() {
  command -v dpkg-query >/dev/null || return 0 # Elsewhere, CMake names a library that it misses.
  local package
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || packages+=("$package")
  done
}

install_packages() {
  ((${#packages[@]})) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-apt-get}" >/dev/null; then
    echo "Please install these packages, as Debian names them, and try again: ${packages[*]}" >&2
    exit 1
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${packages[*]}"
  "${as_root[@]}" apt-get update -qq || echo "Some package lists are out of date; trying with them." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
  packages=()
}

install_requirements() {
  local requirement missing=()
  for requirement in "${requirements[@]}"; do
    grep -qsxF "$requirement" $venv/installed || missing+=("$requirement")
  done
  ((${#missing[@]})) || return 0
  if [[ ! -x $venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || want_packages python3-venv ca-certificates
    install_packages
    python3 -m venv $venv
  fi
  echo "Installing with pip, into $venv: ${missing[*]}"
  $venv/bin/pip install --quiet --disable-pip-version-check "${missing[@]}"
  printf '%s\n' "${missing[@]}" >>$venv/installed
}

cmake_is_recent() { printf '%s\n' 3.25 "$(cmake --version | sed -n '1s/[^0-9]*//p')" | sort -CV; }

for group; do
  case $group in
    build)
      want_program "${CXX:-g++}" g++
      want_program make make
      want_program cmake cmake
      want_program ninja ninja-build
      want_packages zlib1g-dev libzip-dev libarchive-dev libcsv-dev libhdf5-dev libmatio-dev
      want_packages libpng-dev libcli11-dev libfmt-dev
      ;;
    test)
      want_packages libgtest-dev libgmock-dev libopenmpi-dev openmpi-bin python3-dev
      want_program pkg-config pkgconf
      want_program gfortran gfortran
      want_packages libeigen3-dev libpetsc-real-dev
      requirements+=(pytest "nanobind>=3" "pyarrow>=18" sparse_dot_topn "pyamg>=5.3" h5py threadpoolctl)
      requirements+=("scikit-learn>=1.6" similaripy string_grouper dask distributed anndata)
      ;;
    java)
      want_program javac default-jdk-headless
      want_program mvn maven
      want_packages libmaven-{compiler,enforcer,jar,resources}-plugin-java libsurefire-java junit5
      ;;
    bench) requirements+=("numpy>=2" "scipy>=1.13" "matplotlib>=3.7" threadpoolctl) ;;
    docs)
      want_program doxygen doxygen
      requirements+=("mkdocs>=1.6,<2" "mkdocs-material>=9.7,<10" "mkdocstrings-python>=2,<3" ruff==0.17.8)
      ;;
    fuzz) want_packages clang-22 llvm-22 libclang-rt-22-dev libomp-22-dev ;;
    lint)
      want_program git git
      want_program shellcheck shellcheck
      want_packages clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev libomp-22-dev
      requirements+=(ruff==0.17.8 mypy==2.5.0)
      ;;
    *)
      echo "usage: $0 [build] [test] [java] [bench] [docs] [fuzz] [lint]" >&2
      exit 2
      ;;
  esac
done

install_packages
if [[ " $* " == *" build "* ]] && ! cmake_is_recent; then requirements+=("cmake>=3.25"); fi
install_requirements
