#!/usr/bin/env bash
# Cross-builds the CPU backend for aarch64 and tests it under qemu: aarch64.sh [PYTEST ARGUMENTS].
# Needs Debian, qemu-user, g++-aarch64-linux-gnu and ./run test's .venv. The libraries are unpacked, not installed.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build-aarch64
root=$work/root

if [[ ! -d $root ]]; then
  mkdir -p "$work/apt/"{lists,archives}/partial
  touch "$work/apt/status"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$work/apt"
    -o "Dir::State::status=$work/apt/status" -o "Dir::Cache=$work/apt" -o APT::Sandbox::User="$(id -un)")
  mapfile -t libraries < <(sed -n '/^BUILD_PACKAGES=/,/)/p' run | grep -o 'check\|[a-z0-9-]*-dev')
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "${libraries[@]}" libstdc++6
  for package in "$work"/apt/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
  # Absolute links would lead out of the tree.
  find "$root" -type l -lname '/*' -print0 | while read -rd '' link; do
    ln -sfn "$root$(readlink "$link")" "$link"
  done
fi

export PKG_CONFIG_SYSROOT_DIR=$root QEMU_LD_PREFIX=$root
export PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig
cmake -S . -B "$work" -G Ninja --log-level=NOTICE -DGRIDMAPD_TESTS=ON -DGRIDMAPD_CUDA=OFF -DGRIDMAPD_WERROR=ON \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$root" \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
cmake --build "$work"
CK_TIMEOUT_MULTIPLIER=20 ctest --test-dir "$work" --output-on-failure --exclude-regex 'bits|threads'

mkdir -p "$work/emulated"
printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$@"\n' "$work/gridmapd" >"$work/emulated/gridmapd"
chmod +x "$work/emulated/gridmapd"
# By default, the tests of the answers. The rest need native programs, or look at the process itself.
(($#)) || set -- tests/e2e/test_{contract,grid,points,input_formats,output,maps,map_fusion,percentiles,same_bytes}.py
GRIDMAPD_BIN=$work/emulated/gridmapd "${PYTHON:-.venv/bin/python}" -m pytest -q -k 'not gpu' "$@"
