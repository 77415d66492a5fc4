"""The recorded roots, and changes to them that should not matter."""

import shutil
from pathlib import Path

from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.walk import children

ROOTS = sorted((Path(__file__).parents[1] / "cases").glob("*/config"))


def copied(root, target):
    shutil.copytree(root, target, copy_function=shutil.copyfile)
    return target


def cut(text, span):
    """The text before a span, in it, and after it."""
    lines = text.split("\n")

    def offset(line, column):
        return sum(len(one) + 1 for one in lines[: line - 1]) + column - 1

    start, end = offset(span.line, span.column), offset(span.end_line, span.end_column)
    return text[:start], text[start:end], text[end:]


def taken_apart(folder):
    """Removes a folder's .tf files, and gives each of their blocks with its text."""
    blocks = []
    for path in sorted(folder.glob("*.tf")):
        text = path.read_text()
        blocks += [(b, cut(text, b.span)[1] + "\n") for b in parse_file(text, "").body.blocks]
        path.unlink()
    return blocks


def expressions(body, types=None):
    """Every expression in the blocks of these types, at any depth, with its argument's name."""
    for name, attribute in body.attributes.items():
        pending = [attribute.expression]
        while pending:
            yield name, (node := pending.pop())
            pending += children(node)
    for block in body.blocks:
        if types is None or block.type in types:
            yield from expressions(block.body)
