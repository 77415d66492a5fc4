"""A state or a saved plan, given where a root was expected."""

from pathlib import Path

_HEAD = 4096  # bytes; the keys that give a file away come first


def mistaken_path(name: str) -> str | None:
    """What to tell the user, who most likely meant an option."""
    path = Path(name)
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except (OSError, ValueError):
        return None
    is_json = head.lstrip().startswith(b"{") and b'"terraform_version"' in head
    if head.startswith(b"PK") and b"tfplan" in head:
        what, option = "a saved plan", "--plan, with its `show -json`"
    elif is_json and (b'"planned_values"' in head or b'"variables"' in head):
        what, option = "a saved plan", f"--plan {name}"
    elif is_json or ".tfstate" in path.name:
        what, option = "a state", f"--state {name}"
    else:
        return None
    return f"{name} is {what}. As PATH it only names the folder to check; did you mean {option}?"
