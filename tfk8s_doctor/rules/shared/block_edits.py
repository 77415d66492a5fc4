"""Mechanical edits to blocks. Each is empty where it would not be safe."""

from tfk8s_doctor.config.module import dotted_name, nested_type
from tfk8s_doctor.hcl.syntax import Block, TupleOf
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


def with_dependency(block: Block, other: str) -> tuple[Edit, ...]:
    listed = block.body.expression("depends_on")
    if listed is None:
        return with_argument(block, "depends_on", f"[{other}]")
    if not isinstance(listed, TupleOf) or listed.span.path.endswith(".json"):
        return ()
    rest = Kept(listed.span._replace(column=listed.span.column + 1), "...]")
    return (Edit(listed.span, (f"[{other}, ", rest)),)


def as_object(blocks: list[Block]) -> tuple[Edit, ...]:
    """One block, and those in it, as an argument."""
    if len(blocks) != 1 or blocks[0].type == "dynamic":
        return ()
    (block,) = blocks
    names = dict.fromkeys(map(nested_type, block.body.blocks))
    inner = [as_object([b for b in block.body.blocks if nested_type(b) == name]) for name in names]
    own = Edit(block.header, (f"{block.type} =",))
    return (own, *(edit for edits in inner for edit in edits)) if all(inner) else ()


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
