#!/usr/bin/env bash
# An operator's life with the package, under a real systemd. in_vm.sh runs this in a machine that it then discards.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl --no-pager -n 30 -u "gridmapd*"' ERR
[[ $(</proc/cmdline) == *systemd.unit=trial.service* ]] || exit 2
cd /root
config=/etc/gridmapd/gridmapd.conf url=http://127.0.0.1:8600

step() { echo "== $*"; }
ask() { curl -sS --fail-with-body --max-time 120 "$@"; }
status_of() { curl -s -o /dev/null -w '%{http_code}\n' --max-time 120 "$@" || true; }
property() { systemctl show --value -p "$1" "${2:-gridmapd}"; }
has() { [[ $(property "$1" "${3:-gridmapd}") == "$2" ]]; }
answers() { [[ $(status_of "${@:2}") == "$1" ]]; }
set_key() { sed -i "s|^$1 =.*|$1 = $2|" $config; }
holds_its_point() { [[ $(ask "$url/v1/maps/yard/cell?at=1,1&layers=max") == *'"max":7'* ]]; }
eventually() {
  for _ in {1..240}; do
    "$@" && return
    sleep 0.5
  done
  return 1
}
restart() {
  systemctl reset-failed
  systemctl restart gridmapd
}

step "install, and enable --now"
apt-get -qq install -y --no-install-recommends ./gridmapd.deb >/dev/null
has ActiveState inactive
systemd-analyze verify --man=no gridmapd.service gridmapd@0.service gridmapd.socket
systemd-analyze security gridmapd | tail -n 1
systemctl enable --now gridmapd
gridmap health >/dev/null
[[ $(ps -o user= -p "$(property MainPID)") == gridmapd ]]
ask -X PUT "$url/v1/maps/yard?size=40x40&persist=interval" >/dev/null
ask -d '[[1,1,7]]' $url/v1/maps/yard/points >/dev/null
restart
holds_its_point

step "reload: tokens, then a bad file"
token=$(openssl rand -hex 32)
install -m 640 -g gridmapd <(echo "write $token") /etc/gridmapd/tokens
set_key token_file /etc/gridmapd/tokens
pid=$(property MainPID)
systemctl reload gridmapd
eventually answers 401 $url/v1/maps
set_key max_maps many
if systemctl reload gridmapd; then false; fi
answers 200 -H "Authorization: Bearer $token" $url/v1/maps
has MainPID "$pid"

step "bad settings are not retried"
if restart; then false; fi
sleep 5
has ExecMainStatus 2
has ActiveState failed
has NRestarts 0
set_key max_maps 1024
set_key token_file ""

if ! grep -qa 'this build has no GPU backend' /usr/bin/gridmapd; then
  step "a GPU that is not ready is waited for, past systemd's start limit"
  touch /dev/nvidia0
  if restart; then false; fi
  eventually has NRestarts 7
  journalctl -u gridmapd | grep -c 'GPU is not ready'
  rm /dev/nvidia0
  eventually has ActiveState active
  holds_its_point
fi

step "the watchdog leaves a live daemon, and restarts a frozen one"
mkdir /etc/systemd/system/gridmapd.service.d
printf '[Service]\nWatchdogSec=5\nLimitCORE=0\n' >/etc/systemd/system/gridmapd.service.d/quick.conf
systemctl daemon-reload
restart
sleep 12
has NRestarts 0
kill -STOP "$(property MainPID)"
eventually has NRestarts 1
eventually has ActiveState active
journalctl -u gridmapd | grep "result 'watchdog'"
holds_its_point
rm /etc/systemd/system/gridmapd.service.d/quick.conf
systemctl daemon-reload

step "MemoryMax, and a greedy crowd"
systemctl set-property --runtime gridmapd MemoryMax=300M
restart
pid=$(property MainPID)
ask $url/metrics | grep '^gridmapd_memory_limit_bytes{memory="host"}'
head -c 24M /dev/zero >points
greedy() {
  for query in size=800x800 bounds=auto 'size=500x500&layers=median,slope' size=5000x5000; do
    status_of -T points "$url/v1/rasterize?fields=xyz&format=npy&$query"
  done
}
(
  for _ in {1..24}; do greedy & done
  wait
) >statuses &
while kill -0 $! 2>/dev/null; do
  answers 200 $url/healthz
  sleep 1
done
sort statuses | uniq -c
grep -q 200 statuses
grep -q 503 statuses
if grep -vE '200|413|503' statuses; then false; fi
group=/sys/fs/cgroup$(property ControlGroup)
echo "peak $(<"$group/memory.peak") of $(<"$group/memory.max") bytes"
grep -x 'oom_kill 0' "$group/memory.events"
has MainPID "$pid"

step "socket activation, plain and TLS"
systemctl stop gridmapd
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=gridmapd \
  -addext subjectAltName=IP:127.0.0.1 -out tls.crt -keyout tls.key 2>/dev/null
install -m 640 -g gridmapd tls.crt tls.key /etc/gridmapd/
set_key tls_certificate /etc/gridmapd/tls.crt
set_key tls_key /etc/gridmapd/tls.key
printf '[Socket]\nListenStream=127.0.0.1:8643\nFileDescriptorName=tls\nService=gridmapd.service\n' \
  >/etc/systemd/system/gridmapd-tls.socket
systemctl daemon-reload
systemctl start gridmapd.socket gridmapd-tls.socket
has ActiveState inactive
holds_its_point
answers 200 --cacert tls.crt https://127.0.0.1:8643/healthz
kill -KILL "$(property MainPID)"
holds_its_point
restart
holds_its_point
systemctl stop gridmapd-tls.socket gridmapd.socket gridmapd

step "back up, and restore"
tar -C /var/lib -cf maps.tar gridmapd
rm -r /var/lib/gridmapd
tar -C /var/lib -xf maps.tar
restart
holds_its_point
ask -o yard.state $url/v1/maps/yard/state
ask -X DELETE $url/v1/maps/yard
ask -X PUT "$url/v1/maps/yard?size=40x40" >/dev/null
ask -T yard.state $url/v1/maps/yard/state >/dev/null
holds_its_point

step "one daemon a GPU, on the CPU as there is none"
if systemctl start gridmapd@0; then false; fi
systemctl stop gridmapd@0
for gpu in 0 1; do
  echo GRIDMAPD_BACKEND=cpu >/etc/gridmapd/$gpu.env
  systemctl enable --now gridmapd@$gpu
  answers 201 -X PUT "http://127.0.0.1:861$gpu/v1/maps/own?size=10x10"
  [[ -f /var/lib/gridmapd-$gpu/own.sqlite ]]
done

step "upgrade, and purge"
pid=$(property MainPID) other=$(property MainPID gridmapd@1)
dpkg -i gridmapd.deb >/dev/null
if has MainPID "$pid" || has MainPID "$other" gridmapd@1; then false; fi
grep -q tls.key $config
holds_its_point
dpkg --purge gridmapd >/dev/null
if pgrep -x gridmapd; then false; fi
[[ ! -e $config && -f /var/lib/gridmapd/yard.sqlite ]]
echo "all passed"
