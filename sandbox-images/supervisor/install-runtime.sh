#!/bin/sh
# Runs in the default image. Fills the runtime volume with Node, its loader and libraries, and the supervisor.
# Usage: install-runtime.sh SOURCE VOLUME
set -eu

source=$1 volume=$2
node=$(readlink -f /usr/local/bin/node)
exec 9>"$volume/lock"
flock 9
[ -d "$volume/runtime" ] && exit

staging=$volume/staging
rm -rf "$staging"
mkdir "$staging"
cp "$source"/*.cjs "$source"/*.py "$source"/*.pl "$staging"
for program in "$node" "$(command -v mkfifo)" "$(command -v perl)"; do
  cp -L "$program" $(ldd "$program" | awk '$2 == "=>" { print $3 }') "$staging"
done
cp -L "$(ldd "$node" | awk '$1 ~ /^\/.*ld-/ { print $1 }')" "$staging/loader"
# The loader would run any library that the image, or a root agent, lists in this file. The new path has the same length.
perl -pi -e 's{/etc/ld\.so\.preload}{/.passk/no.preload}g' "$staging/loader"
for program in supervisor tool-host; do
  "$node" "$staging/start.cjs" "$program" --compile
done
chmod -R a+rX "$staging"

# A sandbox sees all of it or none, also after a power cut.
sync "$staging"/*
mv "$staging" "$volume/runtime"
