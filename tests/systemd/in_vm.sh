#!/usr/bin/env bash
# Boots a bare Debian 12 in qemu, with no network, and runs guest.sh on a .deb built on Debian 12 for amd64.
# Needs root, debootstrap and qemu-system-x86. FOLDER keeps the Debian tree between runs.
set -euo pipefail
(($# == 2)) || {
  echo "usage: $0 PACKAGE.deb FOLDER" >&2
  exit 2
}
here=$(dirname "$(readlink -f "$0")") folder=$2 tree=$2/tree
mkdir -p "$folder"

if [[ ! -e $tree/initrd.img && ! -L $tree/initrd.img ]]; then
  debootstrap --variant=minbase --include=systemd-sysv,udev,dbus,curl,openssl bookworm "$tree"
  chroot "$tree" apt-get install -y --no-install-recommends linux-image-cloud-amd64
fi
cp "$1" "$tree/root/gridmapd.deb"
cp "$here/guest.sh" "$tree/root/"
# Only what the package asks for, so that a missing dependency shows.
chroot "$tree" apt-get -qq install --download-only --no-install-recommends /root/gridmapd.deb
cat >"$tree/etc/systemd/system/trial.service" <<'UNIT'
[Unit]
Requires=multi-user.target
After=multi-user.target
SuccessAction=poweroff
FailureAction=poweroff
[Service]
Type=oneshot
ExecStart=/bin/bash /root/guest.sh
StandardOutput=file:/dev/ttyS1
UNIT

rm -f "$folder/disk" "$folder/result"
mkfs.ext4 -q -d "$tree" "$folder/disk" 3G
timeout 900 qemu-system-x86_64 -accel tcg -m 2G -smp 2 -nic none -display none -no-reboot \
  -kernel "$tree/vmlinuz" -initrd "$tree/initrd.img" -drive "file=$folder/disk,format=raw,if=virtio" \
  -append 'root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.unit=trial.service' \
  -serial "file:$folder/console" -serial "file:$folder/result"
cat "$folder/result"
grep -q '^all passed' "$folder/result"
