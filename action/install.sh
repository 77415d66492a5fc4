#!/usr/bin/env bash
# Installs the action's own revision of tfk8s-doctor, apart from the job's Python packages.
set -euo pipefail

# Python imports from the working directory, which may hold a stranger's pull request.
cd "$RUNNER_TEMP"
# In a container, setup-python's builds find libpython only through this path. We ask it to leave
# the job's environment alone, so it is set for our own steps.
if [[ -n ${PYTHON:-} ]]; then
  export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  echo "library-path=$LD_LIBRARY_PATH" >>"$GITHUB_OUTPUT"
fi
venv=$RUNNER_TEMP/tfk8s-doctor-$(printf %s "$GITHUB_ACTION_PATH" | cksum | cut -d ' ' -f 1)
if [[ ! -x $venv/bin/tfk8s-doctor ]]; then
  "${PYTHON:-python3}" -I -m venv "$venv"
  # Compiling the whole Kubernetes client would take longer than all the rest.
  "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-compile \
    "$GITHUB_ACTION_PATH"
fi
echo "program=$venv/bin/tfk8s-doctor" >>"$GITHUB_OUTPUT"
