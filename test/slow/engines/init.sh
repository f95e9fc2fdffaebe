#!/bin/sh
# The virtual machine's first process: it mounts cgroup v2 and serves Docker on port 2375 and Podman on port 2376.
export PATH=/usr/sbin:/usr/bin HOME=/root
mountpoint -q /proc || mount -t proc proc /proc
mountpoint -q /sys || mount -t sysfs sysfs /sys
mkdir -p /dev/pts /dev/shm
mountpoint -q /dev/pts || mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo '+cpu +memory +pids +io +cpuset' >/sys/fs/cgroup/cgroup.subtree_control
mount --make-rshared /
modprobe -a virtio_net overlay
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
hostname engines
ulimit -n 1048576

# QEMU forwards these ports from the host's loopback, and lets nothing else in or out.
dockerd --host tcp://0.0.0.0:2375 --tls=false --log-level warn &
podman --cgroup-manager cgroupfs --events-backend file system service --time 0 tcp://0.0.0.0:2376 &

# A line on the console asks for a shutdown, which keeps the loaded images for the next run.
read -r _
sync
echo o >/proc/sysrq-trigger
sleep 60
