#!/usr/bin/env bash
# test-gpu.sh [--full] [FOLDER] [PASS...]: runs the test programs on this machine's GPU. See docs/testing.md.
#
# FOLDER is a build, by default build/release, or any folder that holds the programs. The passes are plain,
# capped, memcheck, racecheck, initcheck and synccheck; the default is all. A missing GPU is a failure.
set -euo pipefail
full=
if [[ ${1:-} == --full ]]; then
  full=1
  shift
fi
folder=build/release
if [[ ${1:-} == */* || -d ${1:-} ]]; then
  folder=$(realpath "$1")
  shift
fi
cd "$(dirname "$0")/.."
(($#)) || set -- plain capped memcheck initcheck synccheck racecheck
passes=("$@")
for pass; do
  if [[ ! $pass =~ ^(plain|capped|(mem|init|sync|race)check)$ ]]; then
    echo "there is no pass $pass" >&2
    exit 2
  fi
done
lanes=${ROWMILL_TEST_LANES:-5}
seconds_a_piece=$([[ $full ]] && echo 0 || echo 300) # 0 is no limit.
export ROWMILL_REQUIRE_GPU=1 OMP_WAIT_POLICY=passive PATH=$PATH:/usr/local/cuda/bin
export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Tests that launch every kernel between them, and are brief enough for the sanitizer.
declare -A tour=(
  [trust_tests]='operations.*/gpu:properties.*/gpu:offload.*/gpu'
  [sparse_tests]='repeats.*/gpu:integer_results.*/gpu:algebra.*/gpu'
  [columns_tests]='reductions_on.sum_reals_that_cancel*/gpu:reductions_on.neither_overflow*/gpu'
  [spgemm_gpu_tests]='gpu_families.*:saved_terms.*'
  [spgemm_selective_tests]='pruning.leaves_few_pairs*:top_k_beside_filters.takes_r*:searches.*'
  [spgemm_options_tests]='scores.every_pass_in_strips*:scores.top_k_tells*:overflow.*:dense_product.tells*:dense_product.mirrors*'
  [bsr_tests]='bsr_product.every_kernel*:bsr_product.two_to_the_forty*:bsr_algebra.s*'
  [batched_tests]='lines.take_every_type*:lines.stop_when*:tridiagonal.*scalar*:pivoting.s*:*too_large_for_shared*:gpu_kernels.a_product_in_a_kernel*'
  [parallel_tests]='gpu_kernels.scratch_is_shared*:gpu_kernels.a_league_can*:gpu_kernels.a_nested_result*'
  [c_tests]='cusparse_calls.square*:cusparse_calls.reach*:own_arrays.*'
  [mpi_tests]='*.sends_only*:*.the_transpose*:*.spmv*:*.a_partition_by_products*:*.a_sweep_sends*:*.parts_are_joined*:*.a_banded*'
)
not_for_the_gpu='*/cpu:cpu_*:*on_the_cpu*:*passes_two_gigabytes*'
# These give the sanitizer nothing of ours to check, take it minutes, or break what it hooks into.
unchecked="$not_for_the_gpu:*large*:real_cusparse.*:flat_memory.*:*operator_new*:default_stream.*:*forked*:looking_for_gpus.*"

mapfile -t programs < <(find "$folder" -maxdepth 3 -type f -executable -name '*_tests' \
  -not -name io_tests -not -name eigen_tests -not -name spgemm_cpu_tests | sort -r)
if ((${#programs[@]} == 0)); then
  echo "$folder holds no test programs: run make test first" >&2
  exit 1
fi
logs=$(mktemp -d -t rowmill-test-gpu.XXXXXX)

# piece NAME PROGRAM FILTER [RUNNER...]: prints a line with its time, and the end of its log if it fails.
piece() {
  local name=$1 program=$2 filter=${GTEST_FILTER:-$3} start=$SECONDS verdict=passed ranks=() tests
  local log=$logs/$name.${program##*/}
  shift 3
  [[ $program == */mpi_tests ]] && ranks=(scripts/on-ranks.sh 4)
  timeout --foreground "$seconds_a_piece" "${ranks[@]}" env "$@" "$program" "--gtest_filter=$filter" --gtest_color=no \
    >"$log" 2>&1 || verdict=FAILED
  tests=$(grep -c '^\[ *OK \]' "$log") || [[ -v GTEST_FILTER ]] || verdict=FAILED # Our filter has gone stale.
  printf '%-7s %-10s %-24s %4d tests %4d s\n' $verdict "$name" "${program##*/}" "$tests" $((SECONDS - start))
  if [[ $verdict == FAILED ]]; then
    touch "$logs/failed"
    sed '/^\[ *OK \]/d; /^\[--/d; /^$/d; /Host Frame/d' "$log" | tail -n 20
  fi
}

in_a_lane() {
  while (($(jobs -pr | wc -l) >= lanes)); do wait -n || true; done
  piece "$@" &
}

# in_lanes PASS: starts a piece for each program that has tests in this pass.
in_lanes() {
  local pass=$1 program name cases=32
  # Some tests provoke a failure of a CUDA call, and check how it is reported.
  local sanitizer=(compute-sanitizer --tool "$pass" --error-exitcode 1 --report-api-errors no --require-cuda-init no)
  [[ $pass == racecheck ]] && cases=0 # It takes a second for each.
  # initcheck loses track of writes when host threads work at once.
  [[ $pass == initcheck ]] && sanitizer=(ROWMILL_TEST_THREADS=1 "${sanitizer[@]}")
  for program in "${programs[@]}"; do
    name=${program##*/}
    if [[ $pass == plain || $pass == capped ]]; then
      [[ $name == trust_tests ]] || in_a_lane "$pass" "$program" "-$not_for_the_gpu" "$(cap_of "$pass")"
    elif [[ $full ]]; then
      in_a_lane "$pass" "$program" "-$unchecked" "${sanitizer[@]}"
    elif [[ -v tour[$name] ]]; then
      in_a_lane "$pass" "$program" "${tour[$name]}-$not_for_the_gpu:*.large_*:*.a_large_*" ROWMILL_TEST_BRIEF=1 ROWMILL_TEST_CASES=$cases "${sanitizer[@]}"
    fi
  done
}

cap_of() { echo "ROWMILL_SHARED_MEMORY=$([[ $1 == capped ]] && echo 65536)"; }
asked() { [[ " ${passes[*]} " == *" $1 "* ]]; }

# Processes take turns at a GPU, so one that keeps it busy makes each wait of another cost milliseconds. Hence
# passes run beside their like, and the trust tests, which wait the most and read the GPU's own figures, alone.
for group in 'plain capped' 'memcheck initcheck synccheck' racecheck; do
  for pass in $group; do
    if asked "$pass"; then in_lanes "$pass"; fi
  done
  wait
done
for program in "${programs[@]}"; do
  for pass in plain capped; do
    if [[ $program == */trust_tests ]] && asked $pass; then
      # Failing the host's heap is slow, and launches nothing that the other tests do not.
      [[ $pass == capped && ! $full ]] && heap=':*operator_new*' || heap=
      piece $pass "$program" "-$not_for_the_gpu$heap" "$(cap_of $pass)" ROWMILL_TEST_ALONE=1
    fi
  done
done

if asked plain && [[ -e $folder/librowmill_cusparse.so && -e $folder/rowmill ]]; then
  ROWMILL_TEST_ALONE=1 ROWMILL_PROGRAM=$folder/rowmill "${PYTHON:-python3}" -m pytest -q -rs tests/preload || touch "$logs/failed"
fi

if [[ -e $logs/failed ]]; then
  echo "FAILED after $SECONDS s. The logs are in $logs." >&2
  exit 1
fi
echo "All passed in $SECONDS s. The logs are in $logs."
