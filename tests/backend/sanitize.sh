#!/usr/bin/env bash
# Runs a drive that reaches every operation, and the conformance suite, under compute-sanitizer's checks.
# usage: sanitize.sh [BUILD_FOLDER [TOOL...]]
set -euo pipefail
build=${1:-build}
tools=("${@:2}")
((${#tools[@]})) || tools=(memcheck racecheck synccheck initcheck)
export GRIDMAPD_TEST_BACKEND=gpu GRIDMAPD_REQUIRE_GPU=1
failed=()

# check TOOL PROGRAM [FLAG...]
check() {
  echo "== $1: $2"
  timeout 600 compute-sanitizer --tool "$1" --error-exitcode 1 "${@:3}" "$build/tests/$2" || failed+=("$1: $2")
}

for tool in "${tools[@]}"; do
  check "$tool" engine/test_drive
done
for tool in "${tools[@]}"; do
  # One test asks for more memory than there is, which the sanitizer would count as an error.
  check "$tool" backend/conformance --report-api-errors no
done
((${#failed[@]} == 0)) || { printf 'FAILED %s\n' "${failed[@]}"; exit 1; }
