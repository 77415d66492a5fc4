#!/usr/bin/env bash
# Installs the action's own revision of tfk8s-doctor, apart from the job's Python packages.
set -euo pipefail

# Python imports from the working directory, which may hold a stranger's pull request.
cd "$RUNNER_TEMP"
venv=$RUNNER_TEMP/tfk8s-doctor-$(printf %s "$GITHUB_ACTION_PATH" | cksum | cut -d ' ' -f 1)
if [[ ! -x $venv/bin/tfk8s-doctor ]]; then
  "${PYTHON:-python3}" -I -m venv "$venv"
  # Compiling the whole Kubernetes client would take longer than all the rest.
  "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-compile \
    "$GITHUB_ACTION_PATH"
fi
echo "program=$venv/bin/tfk8s-doctor" >>"$GITHUB_OUTPUT"
