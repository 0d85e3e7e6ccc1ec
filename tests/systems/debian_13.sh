#!/usr/bin/env bash
# usage: debian_13.sh FOLDER [COMMAND...]. Runs ./run test, or the command, on a copy of the tree in a bare Debian 13.
# There is no conda in it, so LASzip is Debian's own. Needs root, debootstrap, bubblewrap and rsync.
set -euo pipefail
root=$(readlink -m "${1:?usage: $0 FOLDER [COMMAND...]}")
shift
cd "$(dirname "$(readlink -f "$0")")/../.."

[[ -f $root/etc/debian_version ]] || debootstrap --variant=minbase --include=ca-certificates trixie "$root"
# By content, so that a second run builds just what changed.
rsync -rlp --checksum --delete --exclude-from .gitignore --exclude={/.git,/.venv,/.deps} ./ "$root/source"
cp -r /usr/local/share/ca-certificates "$root/usr/local/share/" # For a proxy that this machine trusts.

clouds=()
[[ -z ${GRIDMAPD_CLOUDS:-} ]] || clouds=(--ro-bind "$GRIDMAPD_CLOUDS" /clouds --setenv GRIDMAPD_CLOUDS /clouds)
(($#)) || set -- ./run test -DGRIDMAPD_WERROR=ON
exec bwrap --bind "$root" / --dev /dev --proc /proc --ro-bind /sys /sys --unshare-pid --die-with-parent --cap-add ALL \
  --ro-bind /etc/resolv.conf /etc/resolv.conf --ro-bind /etc/hosts /etc/hosts \
  --clearenv --setenv PATH /usr/sbin:/usr/bin --setenv HOME /root --setenv LANG C.UTF-8 "${clouds[@]}" --chdir /source \
  sh -c 'update-ca-certificates >/dev/null && exec "$@"' sh "$@"
