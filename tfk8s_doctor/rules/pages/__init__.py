"""A page of Markdown for each rule: an example, why it fails, and how to fix it."""

from importlib.resources import files


def rule_ids() -> list[str]:
    """The rules that have a page, in alphabetical order."""
    names = (entry.name for entry in files(__name__).iterdir())
    return sorted(name.removesuffix(".md") for name in names if name.endswith(".md"))


def page(rule_id: str) -> str:
    """Raises KeyError for a rule that has none."""
    if rule_id not in rule_ids():
        raise KeyError(rule_id)
    return files(__name__).joinpath(f"{rule_id}.md").read_text(encoding="utf-8")


def summary(rule_id: str) -> str:
    """The paragraph under the page's title, on one line."""
    return " ".join(page(rule_id).split("\n\n")[1].split())
