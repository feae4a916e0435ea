#!/usr/bin/env bash
# fuzz.sh [SECONDS]: fuzzes the Matrix Market and the .npz reader side by side, under AddressSanitizer and UBSan,
# for ten minutes by default. A later run goes on from this one's inputs. A finding fails it, and is saved in
# build/fuzz; `fuzz_market FILE` or `fuzz_npz FILE`, in build/fuzz/tests/fuzz, repeats it.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/set-up.sh build test bench fuzz
PATH=$PWD/build/venv/bin:$PATH
cmake --preset fuzz
cmake --build build/fuzz --target fuzz_market fuzz_npz
python3 tests/fuzz/seeds.py build/fuzz/corpus

cd build/fuzz
printf '%s\n' market npz | xargs -P 2 -I FORMAT env tests/fuzz/fuzz_FORMAT corpus/FORMAT -dict=corpus/FORMAT.words \
  -max_len=2048 -timeout=60 -max_total_time="${1:-600}" -artifact_prefix=FORMAT- -verbosity=0 -print_final_stats=1
