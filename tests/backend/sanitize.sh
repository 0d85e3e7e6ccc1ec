#!/usr/bin/env bash
# Runs the conformance suite on the GPU under each of compute-sanitizer's checks.
set -euo pipefail
program=${1:-build/tests/backend/conformance}
export GRIDMAPD_TEST_BACKEND=gpu GRIDMAPD_REQUIRE_GPU=1
for tool in memcheck racecheck synccheck; do
  echo "== $tool"
  # One test asks for more memory than there is, which the sanitizer would count as an error.
  timeout 600 compute-sanitizer --tool "$tool" --report-api-errors no --error-exitcode 1 "$program"
done
