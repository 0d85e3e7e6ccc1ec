#!/usr/bin/env bash
# usage: install.sh FOLDER. Makes a Python environment with enough of ROS 2 to run the node in.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
prefix=$(readlink -m "$1")

python3 -m venv --clear "$prefix"
"$prefix/bin/pip" install --quiet --disable-pip-version-check --prefer-binary -r "$here/requirements.txt"

# The wheels' CMake files name the Python of the machine that built them.
headers=$("$prefix/bin/python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
grep -rlZ --include='*.cmake' /opt/python/ "$prefix/share" |
  xargs -0r sed -i -E "s|/opt/python/[^/]*/include/[^;\"]*|$headers|g; s|/opt/python/[^/]*/lib/|$prefix/lib/|g"

export PATH=$prefix/bin:$PATH AMENT_PREFIX_PATH=$prefix
for package in tf2_msgs grid_map_msgs; do
  build=$prefix/build/$package
  cmake -S "$here/$package" -B "$build" -G Ninja -Wno-dev --log-level=ERROR -DBUILD_TESTING=OFF \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INSTALL_PREFIX="$prefix" -DPython3_EXECUTABLE="$prefix/bin/python" >/dev/null
  cmake --build "$build" --parallel "$(nproc)" --target install >"$build/log" || { cat "$build/log" && false; }
done
python -c 'import grid_map_msgs.msg, rclpy, tf2_msgs.msg'
cp "$here/requirements.txt" "$prefix/installed.txt"
