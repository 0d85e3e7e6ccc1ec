#!/usr/bin/env bash
# Fuzzes the readers and the parser of formulas under ASan and UBSan: run.sh [SECONDS [TARGET...]]. Needs clang, and ./run test's .venv.
# An input that fails is left in tests/fuzz/findings/TARGET/, where the tests replay it from then on.
# So is one that only kills the child process that LASzip runs in, though fuzzing then goes on.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(text json pcd ply npy pointcloud2 png image las wrappings raw formula)

CC=clang CXX=clang++ cmake -S . -B build-fuzz -G Ninja --log-level=NOTICE -DCMAKE_BUILD_TYPE=RelWithDebInfo \
  -DGRIDMAPD_TESTS=ON -DGRIDMAPD_CUDA=OFF -DGRIDMAPD_SANITIZE=address,undefined,fuzzer-no-link
cmake --build build-fuzz --target fuzz_wrappings
PYTHONPATH=tests "${PYTHON:-.venv/bin/python}" tests/fuzz/seeds.py build-fuzz/corpus

for target in "${targets[@]}"; do
  mkdir -p "tests/fuzz/findings/$target" "build-fuzz/corpus/$target"
  "build-fuzz/tests/fuzz/fuzz_$target" "build-fuzz/corpus/$target" -max_total_time="$seconds" -max_len=6000 \
    -timeout=60 -malloc_limit_mb=256 -print_final_stats=1 -artifact_prefix="tests/fuzz/findings/$target/"
done
