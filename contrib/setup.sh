#!/bin/bash
# Sets up a Debian 12 or Ubuntu 24.04 machine, or a later one, and builds into build/.
#
#   contrib/setup.sh demo [CMAKE_OPTION...]   builds, profiles an example, and compares its fix
#   contrib/setup.sh test [CMAKE_OPTION...]   builds and runs the tests
#   contrib/setup.sh hardware [FILE]          builds, tests PEBS or IBS, and writes a bug report
#   contrib/setup.sh packages [PACKAGE...]    only installs what building needs, and these
#
# It installs missing packages with apt-get, and changes no other setting.
set -euo pipefail
started_in=$PWD
cd "$(dirname "$0")/.."

to_build=(build-essential cmake libsqlite3-dev libnuma-dev libdwarf-dev libelf-dev libzydis-dev
	libzstd-dev zlib1g-dev libiberty-dev libjansson-dev libncurses-dev)
to_test=(libcmocka-dev python3-pytest sqlite3 xz-utils)
# Tests that need one of these are skipped where the distribution lacks it.
to_test_more=(bsdutils chromium clang debuginfod dpkg-dev dwz file gfortran git golang-go
	iproute2 libc6-dbg libc6-i386 libjemalloc-dev libmimalloc-dev linux-perf lld llvm man-db
	openmpi-bin python3-dbg qemu-system-x86 redis-server rustc strace tmux zsh)

missing() {
	local package
	for package; do
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
			echo "$package"
	done
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Packages after "--" are installed only if the distribution has them.
install() {
	local package packages=() optional=
	if ! command -v apt-get >/dev/null; then
		echo "This machine has no apt-get. Going on, as if these were installed: $*" >&2
		return
	fi
	[ "$(missing "$@" | grep -cvx -e --)" != 0 ] || return 0
	as_root apt-get update -qq
	for package in $(missing "$@"); do
		if [ "$package" = -- ]; then
			optional=yes
		elif [ -z "$optional" ] || apt-cache policy "$package" | grep 'Candidate: [0-9]' >/dev/null; then
			packages+=("$package")
		fi
	done
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

build() {
	cmake -S . -B build "$@"
	cmake --build build --parallel "$(nproc)"
}

require_sampling() {
	local level
	level=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 2)
	if [ "$level" -gt 2 ] && [ "$(id -u)" != 0 ]; then
		cat >&2 <<-END
			loadstone is built, but kernel.perf_event_paranoid is $level, which forbids sampling.
			To let users sample their own programs until the next boot, run

			    sudo sysctl kernel.perf_event_paranoid=2

			and then this command again.
		END
		exit 1
	fi
}

action=${1:-}
shift || true
case $action in
packages)
	install "${to_build[@]}" "$@"
	;;
demo)
	install "${to_build[@]}"
	build "$@"
	require_sampling
	build/loadstone record -- build/examples/stock
	build/loadstone report
	printf '\nThe same program after following that advice:\n\n'
	build/loadstone record -o build/split.db -- build/examples/stock_split
	build/loadstone diff loadstone.db build/split.db
	;;
test)
	install "${to_build[@]}" "${to_test[@]}" -- "${to_test_more[@]}"
	build "$@"
	require_sampling
	cd build
	ctest --output-on-failure --parallel 2 --label-exclude stress
	;;
hardware)
	install "${to_build[@]}" python3-pytest
	build
	root=$PWD
	cd "$started_in"
	"$root/contrib/check-hardware.sh" "$@"
	;;
*)
	sed -n '2,9s/^# \{0,1\}//p' "contrib/setup.sh" >&2
	exit 2
	;;
esac
