#!/bin/sh
# Runs a Harbor task's tests, and exits 0 only if they wrote a reward of 1. Each reward is also a score.
# Usage: sh verify.sh [REWARD_KEY], with the task's tests/ beside this file, or else in the image.
key=${1-}
# The image's PATH may start in the workspace, as with a virtual environment.
image_path=$PATH
PATH=/usr/bin:/bin:$PATH
here=$(cd "$(dirname "$0")" && pwd)
# Where test.sh alone writes the reward, the importer has sent it to a folder that the agent was never told of.
rewards=/logs/.${here##*/}
grep -sqF "$rewards/" "$here/tests/test.sh" || rewards=/logs/verifier

fail() {
  echo "$1" >&2
  exit 1
}

# Removes whatever the agent left at a path, so that the tests start from an empty folder.
renew() {
  if [ -d "$1" ] && [ ! -L "$1" ]; then chmod -R u+rwx "$1"; fi
  # A process of the agent's that still runs may write into the folder while it is being emptied.
  for _ in 1 2 3 4; do rm -rf "$1" 2>/dev/null && break; done
  rm -rf "$1" && mkdir -m 755 "$1"
}

mkdir -p /logs && { [ ! -O /logs ] || chmod u+rwx /logs; } && renew /logs/verifier && renew "$rewards" &&
  { [ ! -d "$here/tests" ] || { renew /tests && cp -R "$here/tests/." /tests; }; } ||
  fail "/logs and /tests could not be made afresh."
mkdir -p /logs/agent /logs/artifacts
rm -rf "$here"

cd "$PASSK_WORKSPACE" || exit
[ -x /tests/test.sh ] || chmod +x /tests/test.sh
[ "$(head -c 2 /tests/test.sh)" = '#!' ] && shell= || shell=$(command -v bash)
scores=$PASSK_SCORES
unset PASSK_SCORES
PATH=$image_path $shell /tests/test.sh
status=$?

for file in "$rewards/reward.txt" "$rewards/reward.json"; do
  [ ! -e "$file" ] || { [ -f "$file" ] && [ -w "$file" ] && [ ! -L "$file" ]; } ||
    fail "$file is not a file that the tests could write."
done
text= json=
[ ! -e "$rewards/reward.txt" ] || text=\"reward\":$(tr -d ' \t\r\n' < "$rewards/reward.txt")
[ ! -e "$rewards/reward.json" ] || json=$(tr -d ' \t\r\n' < "$rewards/reward.json")
[ -n "$text$json" ] || fail "The tests ended with status $status and wrote no reward file."
case $json in '' | \{\"*\}) ;; *) [ -n "$text" ] || fail "$rewards/reward.json is no JSON object." ;; esac
printf '%s\n' "${json:-"{$text}"}" > "$scores"

# Prints the entries of reward.json whose key matches a pattern, one "key":value a line.
entries() {
  printf '%s\n' "$json" | tr '{},' '\n\n\n' | grep "^\"$1\":"
}

# The chosen key decides. Else "reward" does, in both files, so that neither can be planted to outrank the other.
# Else every key does.
deciding=$([ -z "$key" ] || entries "$key")
[ -n "$deciding" ] || deciding=$([ -z "$text" ] || printf '%s\n' "$text"; entries reward)
[ -n "$deciding" ] || deciding=$(entries '[^"]*')
short=$(printf '%s\n' "$deciding" | grep -Evx '"[^"]*":(1(\.0*)?|true)') || exit 0
short=$(printf '%s\n' "$short" | head -n 1)
name=${short%%\":*} value=${short#*\":}
[ "$name" = \"reward ] && name= || name=" $name\""
fail "The reward$name is ${value:-empty}, not 1."
