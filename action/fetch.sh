#!/usr/bin/env bash
# Sets the output `fetch`, and `cache` to the folder to keep between runs.
set -euo pipefail

fail() {
  echo "::error title=tfk8s-doctor::$1"
  exit 2
}

[[ $FETCH =~ ^(auto|true|false)$ ]] || fail "The input fetch must be auto, true or false."
[[ $CACHE =~ ^(true|false)$ ]] || fail "The input cache must be true or false."

if [[ $FETCH == auto ]]; then
  # A fork that has been deleted has no name, and a comment's event does not give it.
  case $EVENT in
    pull_request*) origin=$PULL_REPOSITORY ;;
    workflow_run) origin=$RUN_REPOSITORY ;;
    issue_comment) origin= ;;
    *) origin=$REPOSITORY ;;
  esac
  FETCH=false
  if [[ -n $origin && $origin == "$REPOSITORY" ]]; then
    FETCH=true
  fi
fi

echo "fetch=$FETCH" >>"$GITHUB_OUTPUT"
if [[ $FETCH == true && $CACHE == true ]]; then
  echo "cache=$RUNNER_TEMP/tfk8s-doctor-cache" >>"$GITHUB_OUTPUT"
fi
