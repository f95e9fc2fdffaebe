#!/bin/sh
# Makes a Debian machine with Docker and Podman: FOLDER/disk.img, FOLDER/vmlinuz and FOLDER/initrd.img. Needs root.
# Usage: make-disk.sh FOLDER
set -eu

folder=$1
root=$folder/root
rm -rf "$root"
mkdir -p "$folder"
mmdebstrap --variant=essential \
  --include=docker.io,podman,crun,catatonit,netavark,nftables,iptables,iproute2,kmod,mount,linux-image-cloud-amd64 \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  trixie "$root" 'deb http://deb.debian.org/debian trixie main'
install "$(dirname "$0")/init.sh" "$root/sbin/start-engines"
mkdir -p "$root/etc/docker"
echo '{ "features": { "containerd-snapshotter": true } }' >"$root/etc/docker/daemon.json"
cp "$root"/boot/vmlinuz-* "$folder/vmlinuz"
cp "$root"/boot/initrd.img-* "$folder/initrd.img"
mke2fs -q -F -t ext4 -d "$root" "$folder/disk.part" 16G
mv "$folder/disk.part" "$folder/disk.img"
rm -rf --one-file-system "$root"
