"""Fails if modules import each other in a circle, even under TYPE_CHECKING or in a function."""

import sys

import grimp
import networkx

# Evaluation is lazy there, so each part has to reach the others.
LAZY_BY_NATURE = ("tfk8s_doctor.plan.", "tfk8s_doctor.lang.", "tfk8s_doctor.config.terragrunt.")


def main() -> int:
    found = grimp.build_graph("tfk8s_doctor", cache_dir=None)
    imports = networkx.DiGraph(
        {m: found.find_modules_directly_imported_by(m) for m in found.modules}
    )
    circles = [
        sorted(modules)
        for modules in networkx.strongly_connected_components(imports)
        if len(modules) > 1
        and not any(all(m.startswith(part) for m in modules) for part in LAZY_BY_NATURE)
    ]
    for modules in circles:
        print("These import each other in a circle:", *modules, sep="\n  ")
    return 1 if circles else 0


if __name__ == "__main__":
    sys.exit(main())
