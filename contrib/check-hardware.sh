#!/bin/bash
# check-hardware.sh [FILE]: tests PEBS or IBS on this machine with the build in build/, and writes
# the results to FILE for a bug report. `contrib/setup.sh hardware` builds, and then runs this.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
export LOADSTONE_BUILD=${LOADSTONE_BUILD:-$root/build} PYTHONDONTWRITEBYTECODE=1
loadstone=$LOADSTONE_BUILD/loadstone
file=${1:-loadstone-hardware.txt}

if [ ! -x "$loadstone" ]; then
	echo "$loadstone is not built: run contrib/setup.sh hardware" >&2
	exit 2
fi

status=0
exec 3>"$file"
{
	"$loadstone" --version
	git -C "$root" describe --always --dirty 2>/dev/null || true
	grep -m 1 'model name' /proc/cpuinfo || true
	if [ -n "${LOADSTONE_SYSFS:-}" ]; then
		echo "LOADSTONE_SYSFS is set, so the PMUs below may be stand-ins and not hardware."
	fi
	"$loadstone" doctor
	"$loadstone" doctor --format json
	"$(command -v pytest-3 || echo pytest)" -q -rA --tb=short -p no:cacheprovider -k 'pebs or ibs' \
		"$root/tests/e2e/test_known_answers.py" || status=$?
} >&3 2>&1
sed -n '/short test summary/,$p' "$file"
echo "Wrote $file. Please attach it to a bug report, whether the tests passed or not."
exit "$status"
