#!/usr/bin/env bash
# usage: container.sh FOLDER LAZ_FILE. Builds the Containerfile on a bare Debian 13, and asks the image's daemon for a map.
# Needs root, debootstrap and buildah, but no container engine and no registry. The images stay in FOLDER.
set -euo pipefail
(($# == 2)) || {
  echo "usage: $0 FOLDER LAZ_FILE" >&2
  exit 2
}
work=$(readlink -m "$1") cloud=$(readlink -e "$2")
cd "$(dirname "$(readlink -f "$0")")/../.."
export BUILDAH_ISOLATION=chroot
in_store() { buildah --root "$work/store" --runroot "$work/run" --storage-driver vfs "$@"; }

if [[ -z $(in_store images -q localhost/bare 2>/dev/null) ]]; then
  debootstrap --variant=minbase trixie "$work/bare"
  bare=$(in_store from scratch)
  in_store add -q "$bare" "$work/bare" /
  in_store commit -q --rm "$bare" localhost/bare
fi
in_store build --pull-never -t localhost/gridmapd --build-arg BUILD_IMAGE=localhost/bare --build-arg RUN_IMAGE=localhost/bare .

container=$(in_store from --pull-never localhost/gridmapd)
trap 'in_store rm "$container" >/dev/null' EXIT
# As the image's user, with its variables. The network is this machine's, so the daemon keeps to a socket.
echo "write 0123456789abcdef0123456789abcdef" >"$work/tokens"
in_store run -v "$work/tokens:/etc/gridmapd/tokens:ro" -v "$cloud:/cloud.laz:ro" "$container" bash -s <<'TRIAL'
set -eux
[[ $(id -un) == gridmapd ]]
gridmapd --check-config
gridmapd --listen unix:/tmp/socket --parent $$ </dev/null &
export GRIDMAPD_URL=unix:/tmp/socket GRIDMAPD_TOKEN=0123456789abcdef0123456789abcdef
for _ in {1..100}; do
  [[ ! -S /tmp/socket ]] || break
  sleep 0.1
done
gridmap rasterize /cloud.laz --bounds auto --resolution auto -o /tmp/map.tif
echo 0,0,1 >/tmp/point.csv
gridmap rasterize /tmp/point.csv --bounds auto --crs EPSG:2263 -o /tmp/map.json
grep -q 'Long Island' /tmp/map.json # Only PROJ's database has the name.
[[ -w /var/lib/gridmapd ]]
kill $!
wait $!
TRIAL
echo "all passed"
