#!/bin/sh
# Runs a Harbor task's tests, and exits 0 only if they wrote a reward of 1.
# Usage: sh verify.sh [REWARD_KEY], with the task's tests/ beside this file.
key=${1:-reward}
# The image's PATH may start in the workspace, as with a virtual environment.
image_path=$PATH
PATH=/usr/bin:/bin:$PATH
here=$(cd "$(dirname "$0")" && pwd)
# Where test.sh alone writes the reward, the importer has sent it to a folder that the agent was never told of.
rewards=/logs/.${here##*/}
grep -qF "$rewards/" "$here/tests/test.sh" || rewards=/logs/verifier

fail() {
  echo "$1" >&2
  exit 1
}

# Removes whatever the agent left at a path, so that the tests start from an empty folder.
renew() {
  if [ -d "$1" ] && [ ! -L "$1" ]; then chmod -R u+rwx "$1"; fi
  rm -rf "$1" && mkdir -m 700 "$1"
}

mkdir -p /logs && [ -O /logs ] && chmod u+rwx /logs && renew /logs/verifier && renew "$rewards" &&
  renew /tests && cp -R "$here/tests/." /tests ||
  fail "/logs and /tests could not be made afresh. With keep_processes, nothing else may have made them."
mkdir -p /logs/agent /logs/artifacts
rm -rf "$here"

cd "$PASSK_WORKSPACE" || exit
chmod +x /tests/test.sh
[ "$(head -c 2 /tests/test.sh)" = '#!' ] && shell= || shell=$(command -v bash)
PATH=$image_path $shell /tests/test.sh
status=$?

# Where two files give the reward both must agree, so that neither can be planted to outrank the other.
found=
for file in "$rewards/reward.txt" "$rewards/reward.json"; do
  [ -e "$file" ] || continue
  [ -f "$file" ] && [ -w "$file" ] && [ ! -L "$file" ] || fail "$file is not a file that the tests could write."
  reward=$(tr -d ' \t\r\n' < "$file")
  case $found:$file:$reward in
    :"$rewards"/reward.txt:*) [ "$key" = reward ] || continue ;;
    *:\{*\"$key\":*\}) reward=${reward##*\"$key\":} && reward=${reward%%[,\}]*} ;;
    yes:*) continue ;;
    *:\{\"*,*) fail "$file has no key \"$key\": $reward. Name the one that counts after verify.sh, in the task." ;;
    *:\{\"*\":*\}) reward=${reward##*:} && reward=${reward%\}} ;;
    *) fail "$file is no JSON object." ;;
  esac
  printf '%s\n' "$reward" | grep -Eqx '1(\.0*)?|true' || fail "The reward is ${reward:-empty}, not 1."
  found=yes
done
[ -n "$found" ] || fail "The tests ended with status $status and wrote no reward file."
