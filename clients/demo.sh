#!/usr/bin/env bash
# Usage: demo.sh BUILD_FOLDER
# Starts the daemon on a free port, posts a street scene with curl, shows the map, and stops.
set -euo pipefail
build=${1:?usage: demo.sh BUILD_FOLDER}
demo=$build/demo
mkdir -p "$demo"

"$build/clients/street_scene" >"$demo/street.bin"

: >"$demo/gridmapd.log"
"$build/gridmapd" --listen 127.0.0.1:0 2>"$demo/gridmapd.log" &
daemon=$!
trap 'kill "$daemon" 2>/dev/null; wait' EXIT
until url=$(grep -o -m 1 'listening on http://.*' "$demo/gridmapd.log"); do
  if ! kill -0 "$daemon" 2>/dev/null; then
    cat "$demo/gridmapd.log" >&2
    exit 1
  fi
  sleep 0.1
done
url="${url#listening on }/v1/rasterize?fields=xyzi&bounds=-30,-12,30,12"

post() {
  curl --silent --show-error --fail --noproxy '*' --data-binary "@$demo/street.bin" "$url$1" "${@:2}"
}

printf '\n$ curl --data-binary @%s '\''%s'\''\n\n' "$demo/street.bin" "$url&format=text"
post '&format=text'
post '&format=png&shade=true' --output "$demo/street.png"
seconds=$(post '' --output "$demo/street.json" --dump-header "$demo/headers.txt" --write-out '%{time_total}')
backend=$(sed -n 's/^gridmapd-backend: *\([a-z]*\).*/\U\1/ip' "$demo/headers.txt")

echo
LC_ALL=C awk -v seconds="${seconds/,/.}" -v backend="$backend" 'BEGIN {
  printf "2,000,000 points in and five layers out as JSON took %.0f ms on the %s backend.\n", 1000 * seconds, backend
}'
echo "The answer is in $demo/street.json, and a picture in $demo/street.png."
if [[ $backend != GPU ]]; then
  echo
  grep GPU "$demo/gridmapd.log" || true
  echo "For the GPU backend, install NVIDIA's driver and the CUDA toolkit (12 or later), and run this again."
fi
echo "Next: start $build/gridmapd, and follow clients/curl.md."
