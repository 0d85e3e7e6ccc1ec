#!/usr/bin/env bash
# usage: ubuntu_22_04.sh FOLDER [STEP...]. Builds and tests with the versions that Ubuntu 22.04 and JetPack 6 have.
# Needs micromamba, and an x86-64 Debian on which ./run build has run. It is not Ubuntu: see docs/install.md.
# The steps are `tools`, `build`, `daemon` and `client`; by default all.
set -euo pipefail
work=$(readlink -m "${1:?usage: $0 FOLDER [STEP...]}")
shift
cd "$(dirname "$(readlink -f "$0")")/../.."
export GRIDMAPD_BIN=$work/build/gridmapd OPENBLAS_NUM_THREADS=1
libraries=$work/libraries

create() {
  [[ -d $work/$1 ]] || micromamba create -qy -p "$work/$1" --override-channels -c conda-forge "${@:2}"
}

# conda-forge lacks these, so they are this machine's.
borrow() {
  local name=$1 library=$2 include=$3 headers=$libraries/include
  [[ $include == *.h ]] || headers+=/$include
  ln -sf "$(pkg-config --variable=libdir "$name")/lib$library.so" "$libraries/lib/"
  ln -sfn "/usr/include/$include" "$libraries/include/$include"
  printf 'Name: %s\nDescription:\nVersion: %s\nCflags: -I%s\nLibs: -L%s -l%s\n' "$name" \
    "$(pkg-config --modversion "$name")" "$headers" "$libraries/lib" "$library" \
    >"$libraries/lib/pkgconfig/$name.pc"
}

step_tools() {
  create compilers cuda-nvcc=12.2 cuda-cudart-static=12.2 gcc_linux-64=11 gxx_linux-64=11 sysroot_linux-64=2.34 cmake=3.22
  create libraries proj=8.2.1 geotiff=1.7.0 libtiff=4.3 libmicrohttpd=0.9.75 libuv=1.43 sqlite=3.37 libcurl=7.81 \
    libdeflate=1.10 zstd liblzf libpng zlib yaml check
  create python python=3.10
  borrow libcjson cjson cjson
  borrow inih inih ini.h
  borrow libsystemd systemd systemd

  "$work/python/bin/python" -m venv "$work/tools"
  "$work/tools/bin/pip" install -q -r requirements-dev.txt
  "$work/python/bin/python" -m venv "$work/client"
  "$work/client/bin/pip" install -q pip==22.0.2 setuptools==59.6.0 wheel==0.37.1 numpy==1.21.5 scipy==1.8.0 \
    pytest pytest-timeout pytest-xdist requests psutil pyyaml pillow laspy lazrs pyproj zstandard \
    mcap rosbags tqdm pandas pyarrow 'dask[array,distributed]' xarray==2023.1.0 tifffile matplotlib
}

step_build() {
  local compiler=$work/compilers/bin/x86_64-conda-linux-gnu
  # FAST_FLOAT_INCLUDE_DIR hides this machine's. Orin is 87.
  PATH=$work/compilers/bin:$PATH PKG_CONFIG_LIBDIR=$libraries/lib/pkgconfig \
    LDFLAGS="-Wl,-rpath,$libraries/lib -Wl,--allow-shlib-undefined" \
    cmake --preset release -B "$work/build" -DGRIDMAPD_WERROR=ON -DGRIDMAPD_CUDA=ON -DFAST_FLOAT_INCLUDE_DIR=OFF \
    -DCMAKE_C_COMPILER="$compiler-gcc" -DCMAKE_CXX_COMPILER="$compiler-g++" -DCMAKE_PREFIX_PATH="$libraries" \
    -DCMAKE_CUDA_COMPILER="$work/compilers/bin/nvcc" -DCMAKE_CUDA_HOST_COMPILER="$compiler-g++" \
    -DCMAKE_CUDA_ARCHITECTURES=87
  PATH=$work/compilers/bin:$PATH cmake --build "$work/build" --parallel "${JOBS:-$(nproc)}" -- -k 0
}

# What the compiler, the libraries' versions or the tools' could change.
step_daemon() {
  "$work/compilers/bin/ctest" --test-dir "$work/build" --output-on-failure
  "$work/tools/bin/pytest" -q \
    tests/e2e/test_{digests,input_*,output*,coordinate_systems,units,map_storage,http,process,openapi}.py
}

step_client() {
  "$work/client/bin/pytest" -q \
    tests/e2e/test_client_{python*,serve,shared,gpu,deskew,mapper,sensors,replay,dask}.py tests/e2e/test_height_scans.py
}

(($#)) || set -- tools build daemon client
for step; do "step_$step"; done
