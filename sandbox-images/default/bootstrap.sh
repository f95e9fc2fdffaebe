#!/bin/sh
# Makes the default image's root file system with no registry, from this machine's Debian sources, Node and npm.
# Usage: bootstrap.sh RELEASE NODE NPM_FOLDER OUTPUT.tar
set -eu

release=$1 output=$4
export NODE="$2" NPM_FOLDER="$3" RECIPE="$(dirname "$0")"
umask 022

set --
for sources in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources; do
  if grep -Eqs '^(deb|Types:) ' "$sources"; then set -- "$@" "$sources"; fi
done

# conda's Node brings libraries of its own. They stay beside it, where they cannot stand in for Debian's.
NODE_LIBRARIES=$(ldd "$NODE" | awk -v own="$(dirname "$NODE")/../lib/" 'index($3, own) == 1 { print $3 }')
export NODE_LIBRARIES

# The sed hook drops a mirror's password, which an agent could otherwise read.
mmdebstrap --variant=apt --format=tar \
  --include="$(paste -sd, "$RECIPE/packages.txt"),passwd" \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-include=/usr/share/doc/*/copyright' \
  --customize-hook='install -D "$NODE" "$1/opt/node/bin/node" && ln -s /opt/node/bin/node "$1/usr/local/bin/node"' \
  --customize-hook='for library in $NODE_LIBRARIES; do install -D -t "$1/opt/node/lib" "$library" || exit; done' \
  --customize-hook='mkdir "$1/usr/local/lib/node_modules" && cp -RL "$NPM_FOLDER" "$1/usr/local/lib/node_modules/npm"' \
  --customize-hook='echo prefix=/usr/local >"$1/usr/local/lib/node_modules/npm/npmrc"' \
  --customize-hook='for name in npm npx; do ln -s "../lib/node_modules/npm/bin/$name-cli.js" "$1/usr/local/bin/$name"; done' \
  --customize-hook='chroot "$1" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin sh <"$RECIPE/configure.sh"' \
  --customize-hook='find "$1/etc/apt" -type f -path "*/sources.list*" -exec sed -i "s|://[^/ ]*@|://|g" {} +' \
  --customize-hook='rm -f "$1/etc/resolv.conf" "$1/etc/hostname"' \
  "$release" "$output" "$@"
