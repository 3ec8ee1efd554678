#!/bin/bash
# Runs a command as root on a real three-node Linux kernel, under QEMU's software emulation.
#
#   run.sh [-o FOLDER] [-r FOLDER]... [-c CPUS] [-t SECONDS] [-s] COMMAND [ARGUMENT...]
#
#   -o  a folder that the guest can write, as /out
#   -r  a folder that the guest can read at the same path, as it can /usr and /etc
#   -c  CPUs on each of nodes 0 and 1 (default 1); node 2 has only memory
#   -t  the time limit (default 300)
#   -s  translate one instruction at a time. That is 30 times slower, but otherwise timer samples
#       land only where a block of instructions starts.
#
# The command starts in the guest's own /tmp, and its output is printed when it ends. The exit
# status is the command's, 124 at the time limit, or 125 if the guest could not run.
set -Eeuo pipefail

readonly QEMU=qemu-system-x86_64 NODE_MIB=512 SILENT_SECONDS=45

die() {
	echo "run.sh: $*" >&2
	exit 125
}
trap 'die "failed at line $LINENO"' ERR

quote() {
	local word
	for word; do printf "'%s' " "${word//\'/\'\\\'\'}"; done
}

out='' readable=(/usr /etc) cpus=1 seconds=300 step=false
while getopts o:r:c:t:s option; do
	case $option in
	o) out=$(realpath "$OPTARG") ;;
	r) readable+=("$(realpath -se "$OPTARG")") ;;
	c) cpus=$OPTARG ;;
	t) seconds=$OPTARG ;;
	s) step=true ;;
	*) die "the options are described at the top of this script" ;;
	esac
done
shift $((OPTIND - 1))
[ $# -gt 0 ] || die "no command was given"
command -v $QEMU >/dev/null || die "$QEMU is not installed: install qemu-system-x86"
image=$("$(dirname "$0")/prepare.sh")

work=$(mktemp -d) qemu_pid=
trap '[ -z "$qemu_pid" ] || kill "$qemu_pid" 2>/dev/null; rm -rf "$work"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
control=$work/control
mkdir "$control"
: >"$control/beat"

kernel_options=(console=ttyS0 quiet panic=-1 cryptomgr.notests numa_balancing=disable tsc=reliable)
# For speed. QEMU reuses its translation of a library only where it is at the same address, and with
# ERMS the kernel would clear and copy pages a byte at a time.
kernel_options+=(norandmaps mitigations=off)
cpu=max,erms=off,fsrm=off,la57=off
$step || kernel_options+=(softlockup_panic=1)
options=(-M q35 -cpu "$cpu" -accel "tcg,thread=multi" -nodefaults -no-user-config -no-reboot
	-display none -nic none -serial "file:$work/console"
	-kernel "$image/kernel" -initrd "$image/initrd"
	-append "${kernel_options[*]}"
	-smp "$((2 * cpus)),sockets=2,cores=$cpus,threads=1" -m "$((3 * NODE_MIB))M")
for node in 0 1 2; do
	its_cpus=,cpus=$((node * cpus))-$((node * cpus + cpus - 1))
	[ $node != 2 ] || its_cpus=
	options+=(-object "memory-backend-ram,id=m$node,size=${NODE_MIB}M"
		-numa "node,nodeid=$node,memdev=m$node$its_cpus")
done
options+=(-numa "dist,src=0,dst=1,val=21" -numa "dist,src=0,dst=2,val=32"
	-numa "dist,src=1,dst=2,val=43")

# offer TAG FOLDER [MORE_OPTIONS]
offer() {
	options+=(-virtfs "local,path=${2//,/,,},mount_tag=$1,security_model=none,multidevs=remap${3:-}")
}

offer control "$control"
{
	if [ -n "$out" ]; then
		offer out "$out"
		echo "share out /out rw,cache=mmap || exit"
	fi
	for i in "${!readable[@]}"; do
		[ "${readable[i]}" != /tmp ] || die "sharing /tmp would make the guest's own read-only"
		offer "read$i" "${readable[i]}" ,readonly=on
		echo "share read$i $(quote "${readable[i]}") ro,cache=loose || exit"
	done
	! $step || echo ': >/control/booted; until [ -e /control/go ]; do sleep 0.1; done'
	echo 'while sleep 5; do echo >>/control/beat; done &'
	echo "cd /tmp"
	# An absolute path, since busybox's shell prefers its own env.
	echo "/usr/bin/env -i PATH=/usr/bin:/usr/sbin:/bb HOME=/tmp $(quote "$@")" \
		"</dev/null >>/stdout 2>>/stderr"
	echo 'echo $? >/control/status; cp /stdout /stderr /control/'
} >"$control/job"

if $step; then
	mkfifo "$work/monitor.in"
	: >"$work/monitor.out"
	options+=(-monitor "pipe:$work/monitor")
fi
timeout -k 5 "$seconds" $QEMU "${options[@]}" </dev/null &
qemu_pid=$!
if $step; then
	# Only now, since a stepped boot takes minutes. The command was renamed in QEMU 8.1.
	while [ ! -e "$control/booted" ] && kill -0 $qemu_pid 2>/dev/null; do sleep 0.1; done
	setting=singlestep
	[[ $($QEMU -help) != *one-insn-per-tb* ]] || setting=one-insn-per-tb
	echo "$setting on" 1<>"$work/monitor.in"
	sleep 0.3
	: >"$control/go"
fi
# A kernel that has lost the timer of one CPU crawls on instead of panicking. One that has frozen
# says nothing at all, and only the missing beat tells it from a command that hangs.
lost_timer='Possible timer handling issue' frozen=false
while ! $step && kill -0 $qemu_pid 2>/dev/null; do
	((EPOCHSECONDS - $(stat -c %Y "$control/beat") < SILENT_SECONDS)) || frozen=true
	if $frozen || grep -qs "$lost_timer" "$work/console"; then
		kill $qemu_pid 2>/dev/null || :
	fi
	sleep 0.2
done
qemu_status=0
wait $qemu_pid || qemu_status=$?
qemu_pid=

if [ $qemu_status = 0 ] && [ -s "$control/status" ]; then
	cat "$control/stdout"
	cat "$control/stderr" >&2
	exit "$(cat "$control/status")"
fi
tail -n 30 "$work/console" >&2 || :
if $frozen || grep -qs -e 'soft lockup' -e "$lost_timer" "$work/console"; then
	die "the guest's kernel locked up"
fi
if [ $qemu_status = 124 ] || [ $qemu_status = 137 ]; then
	echo "run.sh: the guest was stopped after $seconds s" >&2
	exit 124
fi
die "the guest ended without an exit status (QEMU's was $qemu_status)"
