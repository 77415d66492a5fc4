"""Mechanical edits to blocks. Each is empty where it would not be safe."""

from collections.abc import Sequence

from tfk8s_doctor.config.module import dotted_name, nested_type
from tfk8s_doctor.hcl.syntax import Block, Expression, TupleOf
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.span import Span

_Text = tuple[str | Kept, ...]


def with_argument(block: Block, name: str, value: str) -> tuple[Edit, ...]:
    if block.span.path.endswith(".json") or block.span.end_line == block.span.line:
        return ()
    if attribute := block.body.attributes.get(name):
        return (Edit(attribute.span, (f"{name} = {value}",)),)
    line, column = block.span.end_line, block.span.end_column - 1  # the closing brace
    return (Edit(Span(block.span.path, line, column, line, column), (f"  {name} = {value}\n",)),)


def with_items(block: Block, name: str, items: Sequence[str]) -> tuple[Edit, ...]:
    """At the end of a list that is written out."""
    listed = block.body.expression(name)
    if listed is None or (isinstance(listed, TupleOf) and not listed.items):
        return with_argument(block, name, f"[{', '.join(items)}]")
    if not isinstance(listed, TupleOf) or listed.span.path.endswith(".json"):
        return ()
    whole, last = block.body.attributes[name].span, listed.items[-1].span
    if last.end_line < whole.end_line and whole.line < listed.items[0].span.line:
        # As the first lines, which leaves every comma and comment with its item.
        others = Kept(listed.span._replace(column=listed.span.column + 1), "\n  ...\n]")
        return (Edit(whole, (f"{name} = [", *(f"\n  {item}," for item in items), others)),)
    rest = whole._replace(line=last.end_line, column=last.end_column)
    before = Kept(whole.to(last), f"{name} = [...")
    return (Edit(whole, (before, "".join(f", {item}" for item in items), Kept(rest, "]"))),)


def with_dependency(block: Block, other: str) -> tuple[Edit, ...]:
    return with_items(block, "depends_on", [other])


def wrapped(expression: Expression, before: str, after: str) -> tuple[Edit, ...]:
    span = expression.span
    return () if span.path.endswith(".json") else (Edit(span, (before, Kept(span, "..."), after)),)


def as_object(blocks: list[Block]) -> tuple[Edit, ...]:
    """One block, and those in it, as an argument. Only their headers change."""
    if not (outline := _outline(blocks, "")):
        return ()
    whole, text = blocks[0].span, list[str | Kept]()
    ends = [*(block.header[1:3] for block, _ in outline[1:]), whole[3:]]
    for (block, sketch), end in zip(outline, ends, strict=True):
        text += (f"{block.type} =", Kept(Span(whole.path, *block.header[3:], *end), sketch))
    return (Edit(whole, tuple(text)),)


def _outline(blocks: list[Block], indent: str) -> list[tuple[Block, str]]:
    """The block and those in it, each with a sketch of what follows it up to the next."""
    if len(blocks) != 1 or blocks[0].type == "dynamic":
        return []
    body, margin = blocks[0].body, f"\n{indent}  "
    outline = [(blocks[0], " {" + "".join(f"{margin}{name} = ..." for name in body.attributes))]

    def add(text: str) -> None:
        outline[-1] = outline[-1][0], outline[-1][1] + text

    for name in dict.fromkeys(map(nested_type, body.blocks)):
        inner = _outline([one for one in body.blocks if nested_type(one) == name], f"{indent}  ")
        if not inner:
            return []
        add(margin)
        outline += inner
    add(f"\n{indent}}}")
    return outline


def as_list(name: str, blocks: list[Block]) -> tuple[Edit, ...]:
    """Blocks of one type, dynamic ones too, as one argument in the place of the first."""
    lists: list[_Text] = []
    plain: list[str | Kept] = []
    for block in blocks:
        content = block.body.blocks_of("content") if block.type == "dynamic" else [block]
        if len(content) != 1 or content[0].body.blocks:
            return ()
        if block.type != "dynamic":
            plain += (", " if plain else "", _braces(block))
        elif collection := block.body.expression("for_each"):
            item = dotted_name(block.body.expression("iterator")) or block.labels[0]
            lists += [("[", *plain, "]")] if plain else []
            pairs = ("[for k, v in ", Kept(collection.span, "ITEMS"), " : { key = k, value = v }]")
            lists.append((f"[for {item} in ", *pairs, " : ", _braces(content[0]), "]"))
            plain = []
        else:
            return ()
    lists += [("[", *plain, "]")] if plain else []
    joined = [part for one in lists for part in (", ", *one)][1:]
    text = (f"{name} = ", *(joined if len(lists) == 1 else ("concat(", *joined, ")")))
    return (Edit(blocks[0].span, text), *(Edit(block.span, ()) for block in blocks[1:]))


def _braces(block: Block) -> Kept:
    """A body of arguments alone reads as an object too, comments and all."""
    start = block.span._replace(line=block.header.end_line, column=block.header.end_column)
    names = ", ".join(f"{name} = ..." for name in block.body.attributes)
    return Kept(start, f"{{ {names} }}")


def siblings_of(node: str, other: str) -> tuple[str, str, str]:
    """The two blocks of one module that hold these nodes, and that module's prefix."""
    mine, theirs, above = node.split("."), other.split("."), ""
    while mine[:2] == theirs[:2] and mine[2:] and theirs[2:]:
        above += f"{mine[0]}.{mine[1]}."
        mine, theirs = mine[2:], theirs[2:]
    return ".".join(mine[:2]), ".".join(theirs[:2]), above
