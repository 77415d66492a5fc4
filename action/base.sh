#!/usr/bin/env bash
# Sets the output `commit` to the revision to take as applied, and fetches it if need be.
set -euo pipefail

fail() {
  echo "::error title=tfk8s-doctor::$1"
  exit 2
}

commit_of() {
  git rev-parse --verify --quiet --end-of-options "$1^{commit}"
}

fetch() {
  local options=(--quiet --no-tags --no-recurse-submodules)
  # A depth would make a whole clone shallow for the steps that follow.
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    options+=(--depth=1)
  fi
  git fetch "${options[@]}" --end-of-options origin "$1" && commit_of FETCH_HEAD
}

wanted=$SINCE
case $SINCE in
  none | "") exit 0 ;;
  auto) wanted=${PULL_BASE:-$QUEUE_BASE} ;;
esac
[[ -n $wanted ]] || exit 0
commit_of HEAD >/dev/null || fail "There is no git checkout here. Run actions/checkout first."

if [[ $SINCE == auto && -n $PULL_HEAD ]]; then
  # The checkout is a test merge, and its first parent can be newer than the event's base.
  # The raw commit names its parents even in a shallow clone.
  parents=$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p')
  if [[ $parents == *$'\n'"$PULL_HEAD" ]]; then
    wanted=${parents%%$'\n'*}
  fi
fi

commit=$(commit_of "$wanted" || commit_of "origin/$wanted" || fetch "${wanted#origin/}") ||
  fail "The revision to compare with could not be fetched. Give actions/checkout fetch-depth: 0."
# A partial clone fetches old files only when asked, and the check itself never fetches.
if [[ $(git config --get remote.origin.promisor || true) == true ]]; then
  git diff --numstat "$commit" HEAD >/dev/null
fi
echo "commit=$commit" >>"$GITHUB_OUTPUT"
