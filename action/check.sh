#!/usr/bin/env bash
# Runs the check. Each line of an input is one argument, and the shell never reads it as code.
set -euo pipefail

fail() {
  echo "::error title=tfk8s-doctor::$1"
  echo "exit-code=2" >>"$GITHUB_OUTPUT"
  exit 2
}

arguments=(check --format=github)

add_lines() {
  local prefix=$1 line
  while read -r line; do
    if [[ -n $line ]]; then
      arguments+=("$prefix$line")
    fi
  done <<<"${2//$'\r'/}"
}

case $FAIL_ON in
  error | warning | unchecked) arguments+=("--fail-on=$FAIL_ON") ;;
  never) ;;
  *) fail "The input fail-on must be error, warning, unchecked or never." ;;
esac
case $LIVE in
  true) arguments+=(--live) ;;
  false) ;;
  *) fail "The input live must be true or false." ;;
esac
case ${COMMENT:-false} in
  true)
    report=$(mktemp "$RUNNER_TEMP/tfk8s-doctor-report.XXXXXX")
    arguments+=("--output=markdown=$report")
    echo "report=$report" >>"$GITHUB_OUTPUT"
    ;;
  false) ;;
  *) fail "The input comment must be true or false." ;;
esac
if [[ ${FETCH:-} == true ]]; then
  arguments+=(--fetch)
fi
if [[ -n ${CACHE:-} ]]; then
  export TFK8S_DOCTOR_CACHE_DIR=$CACHE
fi
add_lines --plan= "$PLAN"
add_lines --var-file= "$VAR_FILES"
add_lines --kubeconfig= "$KUBECONFIGS"
add_lines --context= "$CONTEXTS"
add_lines --output=sarif= "$SARIF_FILE"
add_lines "" "$ARGS"
# An empty state, or that of a plan, leaves no room for an earlier revision.
if [[ ! " ${arguments[*]} " =~ \ --(first-apply|plan)[\ =] ]]; then
  add_lines --since= "$SINCE"
fi
arguments+=(--)
add_lines "" "$PATHS"

if [[ -n ${PYTHON_LIBRARIES:-} ]]; then
  export LD_LIBRARY_PATH=$PYTHON_LIBRARIES
fi
status=0
"$PROGRAM" "${arguments[@]}" || status=$?
echo "exit-code=$status" >>"$GITHUB_OUTPUT"
if [[ $FAIL_ON == never && $status == 1 ]]; then
  exit 0
fi
exit "$status"
