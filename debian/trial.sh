#!/usr/bin/env bash
# Installs the packages beside this file, uses them, and purges them. It changes the system, so
# only scripts/check_packages.sh runs it, on an overlay. $1 is a build folder of XORP, or empty.
set -euo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR

xorp=$1
cd "$(dirname "$0")"
mapfile -t packages < <(for file in ./*.deb; do dpkg-deb --field "$file" Package; done)

as_user() { setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; }
our_files() { find /etc /usr /var/lib/systemd -name '*xipc*' -not -path '/usr/local/*' | sort; }
none() { ! grep .; }
shows() { tee shown && grep -Eq "$1" shown; }

echo "== install"
dpkg --purge "${packages[@]}" 2>/dev/null
our_files >files-before
# The slim images of Debian leave out the docs, and with them the example.
dpkg --path-include='*' --install ./*.deb >/dev/null
install -d -o nobody work
cd work

echo "== no service is enabled or started"
test -f /lib/systemd/system/xipc-finder.service
our_files | sed -n '\|^/etc/|p' | none
for package in "${packages[@]}"; do dpkg-query --control-show "$package" postinst 2>/dev/null || true; done |
  sed -En '/(invoke|systemctl).* (re)?start/p' | none

echo "== the units have their user and their folder"
id xorp | shows 'gid=[0-9]+\(xorp\)'
systemd-tmpfiles --create xipc.conf
stat -c '%a %U %G' /run/xorp | shows '^1771 root xorp$'

echo "== XORP's names are left to XORP"
dpkg --listfiles "${packages[@]}" |
  sed -En '\%/(s?bin|man.)/(xorp|call_xrl)|/lib/(xorp|libxipc\.so$)%p' | none
ldconfig --print-cache | sed -n '/^\slibxipc\.so /p' | none

echo "== xipc_bench"
as_user xipc_bench --quick | shows '(Difference|No difference proven) at 95'
test -s results/compare-*/report.md
as_user xipc_bench sizes --quick --families x >/dev/null

echo "== the tools, and a plugin"
as_user xipc_finder &
XORP_PF=seqpacket as_user test_xrl_receiver >/dev/null &
XORP_PF=seqpacket as_user test_xrl_sender --runs 1 -N 100 | shows 'family = seqpacket'
as_user xrl list | shows finder
as_user xipc_call_xrl finder://finder/common/0.1/get_target_name | shows finder

echo "== Python, and its fixture for pytest"
cat >test_finder.py <<EOF
import xipc

def test_the_finder_answers(xipc_finder):
    with xipc.connect() as bus:
        assert bus.target("finder").get_target_name().name == "finder"
EOF
as_user python3 -m pytest -q test_finder.py
as_user xipc_bench python --quick | shows asyncio

echo "== a program built with CMake"
as_user cmake -S /usr/share/doc/xipc/examples/hello -B hello >/dev/null
as_user cmake --build hello >/dev/null
as_user hello/hello | shows 'Hello, world!'

if [[ $xorp ]]; then
  echo "== XORP's router on the adapter"
  xipc_bench router --quick --families x --xorp "$xorp"
fi

echo "== purge"
dpkg --purge "${packages[@]}" >/dev/null
our_files | diff ../files-before -
echo "The packages work."
