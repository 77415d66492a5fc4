"""A script that hands each resource in the root's state to its layer.

It works on a copy, so the original state stays as it is. It sorts the addresses that it finds
there when it runs, so it also serves a state that we have not seen.
"""

from __future__ import annotations

import shlex

from tfk8s_doctor.model.address import Step
from tfk8s_doctor.remedy.split.routes import Routes

NAME = "hand-over.sh"

_OPENING = """\
#!/bin/sh
# Hands each resource of the original root to its layer. Nothing is destroyed or created, and the
# original state is only read. Let nobody apply the original root from now on.
#
# Arguments go to each layer's plan and refresh. STATE=FILE takes the state from a file.
set -eu
started=$PWD
cd -P -- "$(dirname -- "$0")"
tf=${{TERRAFORM:-{engine}}}
original={original}
layers={layers}
workspace=${{TF_WORKSPACE:-{workspace}}}
unset TF_WORKSPACE

# Given an address without its keys, and then with them.
layer_of() {{
  case "$1 $2" in
"""

_STEPS = r"""  esac
}

is_data() {
  while [ "${1#module.}" != "$1" ]; do set -- "${1#module.*.}"; done
  [ "${1#data.}" != "$1" ]
}

fail() {
  echo "$*" >&2
  exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

if [ -n "${STATE:-}" ]; then
  (cd "$started" && cat "$STATE") >"$work/original.tfstate"
elif [ -n "$workspace" ]; then
  # Pulling a workspace that does not exist can create it.
  "$tf" -chdir="$original" workspace list | cut -c 3- | grep -Fxq -- "$workspace" ||
    fail "$original has no workspace $workspace."
  TF_WORKSPACE=$workspace "$tf" -chdir="$original" state pull >"$work/original.tfstate"
else
  "$tf" -chdir="$original" state pull >"$work/original.tfstate"
fi
grep -q '"instances"' "$work/original.tfstate" ||
  fail "$original has no state to hand over: apply the layers in order."

for layer in $layers; do
  "$tf" -chdir="$layer" init -input=false >/dev/null
  if [ -n "$workspace" ]; then
    "$tf" -chdir="$layer" workspace select "$workspace" >/dev/null 2>&1 ||
      "$tf" -chdir="$layer" workspace new "$workspace" >/dev/null
  fi
  "$tf" -chdir="$layer" state pull >"$work/present"
  if grep -q '"mode": *"managed"' "$work/present"; then
    fail "$layer already has resources in its state. Nothing was changed."
  fi
done

# Each line of "moves" is a layer and an address. A block moves at once where it can.
"$tf" -chdir="$work" state list -state=original.tfstate >"$work/addresses"
key='\[("([^"\\]|\\.)*"|[0-9]+)\]'
sed -E "s/$key//g" "$work/addresses" >"$work/blocks"
sed -E "s/$key\$//" "$work/addresses" >"$work/wholes"
: >"$work/singles"
while IFS= read -r address && IFS= read -r block <&3 && IFS= read -r whole <&4; do
  if is_data "$block"; then continue; fi
  layer=$(layer_of "$block" "$address")
  if [ "$layer" = "$(layer_of "$block" "$whole")" ]; then
    printf '%s %s\n' "$layer" "$whole"
  else
    printf '%s %s\n' "$layer" "$address" >>"$work/singles"
  fi
done <"$work/addresses" 3<"$work/blocks" 4<"$work/wholes" >"$work/rest"
sort -u "$work/rest" | cat "$work/singles" - >"$work/moves"

while IFS=' ' read -r layer address; do
  printf '%s: %s\n' "$layer" "$address"
  "$tf" -chdir="$work" state mv -state=original.tfstate -state-out="$layer.tfstate" \
    -backup=backup -backup-out=backup-out "$address" "$address" </dev/null >/dev/null
done <"$work/moves"

for layer in $layers; do
  if [ -f "$work/$layer.tfstate" ]; then
    # The layer's state was found empty above; only its lineage may differ.
    "$tf" -chdir="$layer" state push -force - <"$work/$layer.tfstate"
  fi
done

for layer in $layers; do
  # This records the outputs that later layers read. It changes no object.
  "$tf" -chdir="$layer" apply -refresh-only -auto-approve -input=false "$@" >/dev/null &&
    "$tf" -chdir="$layer" plan -input=false -detailed-exitcode "$@" ||
    fail "Every resource was handed over, but the plan of $layer is not empty.
Look at it, apply it if it is right, and then apply the later layers in order."
done
echo "Every layer's plan is empty. Retire $original, and never destroy it."
"""


def handover_script(
    routes: Routes, names: list[str], original: str, engine: str, workspace: str | None
) -> str:
    opening = _OPENING.format(
        engine=engine,
        original=shlex.quote(original),
        layers=shlex.quote(" ".join(names)),
        workspace=shlex.quote(workspace) if workspace else "",
    )
    cases = [
        (f"{shlex.quote(block + ' ')}*{shlex.quote(str(Step('', key)))}", layer)
        for (block, key), layer in routes.instances.items()
    ]
    # Resources first, and then modules from the innermost out.
    for block in sorted(routes.table, key=lambda name: (-name.count("."), name)):
        is_module = block.split(".")[-2] == "module"
        outer = routes.layer(".".join(block.split(".")[:-2]))
        if routes.table[block] != outer:
            cases.append(
                (shlex.quote(block + ("." if is_module else " ")) + "*", routes.table[block])
            )
    cases.append(("*", len(names) - 1))
    lines = "".join(f"    {pattern}) echo {names[layer]} ;;\n" for pattern, layer in cases)
    return opening + lines + _STEPS
