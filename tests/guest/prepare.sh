#!/bin/bash
# Builds the guest's kernel and initramfs from Debian's packages, once, and prints their folder.
# It downloads about 70 MB, keeps 35 MB, and does not need root.
#
#   LOADSTONE_GUEST_CACHE   where they are kept (default ~/.cache/loadstone/guest)
#   LOADSTONE_GUEST_KERNEL  the kernel's metapackage (default linux-image-amd64)
set -euo pipefail

here=$(dirname "$(realpath "$0")")
package=${LOADSTONE_GUEST_KERNEL:-linux-image-amd64}
cache=${LOADSTONE_GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/loadstone/guest}/$package

die() {
	echo "prepare.sh: $*" >&2
	exit 1
}

# Uses package lists of its own, so it needs neither root nor apt's lock.
download() {
	command -v apt-get >/dev/null || die "the guest's kernel comes from Debian, and needs apt-get"
	mkdir -p lists/partial
	: >status
	local image apt=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::State::status=$PWD/status"
		-o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
	apt-get "${apt[@]}" -qq update
	image=$(apt-cache "${apt[@]}" depends "$package" |
		awk '/Depends: linux-image/ && !seen++ { print $2 }') || :
	[ -n "$image" ] || die "apt has no $package: set LOADSTONE_GUEST_KERNEL to a Debian kernel"
	apt-get "${apt[@]}" -qq download "$image" busybox-static
	dpkg -x linux-image-*.deb linux
	dpkg -x busybox-static_*.deb busybox
}

# Prints a module's dependencies, then the module. One that is built in prints nothing.
module_files() {
	local file dependency
	file=$(find linux -name "${1//[-_]/[-_]}.ko*" -print -quit)
	[ -n "$file" ] || return 0
	if [[ $file == *.xz ]]; then
		xz -d "$file"
		file=${file%.xz}
	fi
	for dependency in $(tr '\0' '\n' <"$file" | sed -n 's/^depends=//p' | tr , ' '); do
		module_files "$dependency"
	done
	echo "$file"
}

# Emulated decompression takes seconds, so boot the ELF file inside the bzImage where possible.
unpack_kernel() {
	local sectors offset length
	cp linux/boot/vmlinuz-* kernel
	grep -q '^CONFIG_PVH=y' linux/boot/config-* || return 0
	sectors=$(od -An -tu1 -j497 -N1 kernel)
	read -r offset length < <(od -An -tu4 -j584 -N8 kernel)
	dd if=kernel of=payload bs=1M iflag=skip_bytes,count_bytes status=none \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4))
	if xz -dc payload >vmlinux 2>/dev/null || zstd -dc payload >vmlinux 2>/dev/null; then
		mv vmlinux kernel
	fi
}

make_root() {
	local module file
	mkdir -p root/bb root/mod
	cp "$(find busybox -type f -path '*bin/busybox')" root/bb/busybox
	for module in virtio_pci 9pnet_virtio 9p; do module_files "$module"; done |
		awk '!seen[$0]++' | while read -r file; do
		cp "$file" root/mod/
		echo "${file##*/}"
	done >root/mod/order
	chmod -R a+rX root
}

mkdir -p "$cache"
cache=$(realpath "$cache")
exec 9>"$cache/lock"
flock 9
if [ ! -f "$cache/kernel" ]; then
	work=$(mktemp -d "$cache/work.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	download >&2
	unpack_kernel
	make_root
	rm -rf "$cache/root"
	mv root kernel "$cache/"
fi
if ! cmp -s "$here/init" "$cache/root/init" || [ ! -f "$cache/initrd" ]; then
	rm -f "$cache/initrd"
	install -m 755 "$here/init" "$cache/root/init"
	(cd "$cache/root" && find . | bb/busybox cpio -o -H newc -R 0:0 2>/dev/null) >"$cache/partial"
	mv "$cache/partial" "$cache/initrd"
fi
echo "$cache"
