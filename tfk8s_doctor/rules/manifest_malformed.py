"""A manifest, or the `for_each` that makes manifests, has a shape that Terraform refuses."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.hcl.syntax import Attribute, Block, Call, ObjectOf
from tfk8s_doctor.hcl.walk import expressions_in, references
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.contents.fault import Cure, Fault, described, kind_of
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Null, Opaque, Seq, String, Unknown, Value, once_for
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.scope import ModuleInstance
from tfk8s_doctor.rules.rule import GVK_ERROR, Outcome, Rule
from tfk8s_doctor.rules.shared.block_edits import wrapped
from tfk8s_doctor.rules.shared.contents import content_finding, faults_in
from tfk8s_doctor.rules.symptom import NOT_IN_SCHEMA, Symptom

ID = "manifest-malformed"
_NOT_AN_OBJECT = 'Failed to extract "manifest" attribute value from resource configuration'
_FILE_NAME = lazy_pattern(r"[^\n:]+\.(?:ya?ml|json)")
_ONE_EACH = "Give each object a resource instance of its own, with for_each."
_KEYED = """\
for_each = {
  for d in DOCUMENTS :
  "${d.kind}/${try(d.metadata.namespace, "")}/${d.metadata.name}" => d
}"""


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        for fault in once_for(obj.config.body, shape_faults):
            finding = content_finding(obj, fault, RULE)
            if fault.path == ("status",):
                finding = _without_status(finding, obj)
            elif not fault.path and kind_of(fault.value) == "string":
                finding = replace(finding, edits=_decoded(obj, fault.value))
            yield finding
    yield from (content_finding(obj, fault, RULE) for obj, fault in faults_in(inventory, RULE))
    yield from _in_for_each(inventory)


def _without_status(finding: Finding, obj: KubeObject) -> Finding:
    manifest = obj.resource.block.body.attributes["manifest"]
    if isinstance(manifest.expression, ObjectOf):
        return finding
    kept = Kept(manifest.expression.span, "MANIFEST")
    text = ("manifest = { for key, value in ", kept, ' : key => value if key != "status" }')
    return replace(finding, replacement=None, edits=(Edit(manifest.span, text),))


def _decoded(obj: KubeObject, text: Value) -> tuple[Edit, ...]:
    written = obj.resource.block.body.attributes["manifest"].expression
    is_name = isinstance(text, String) and _FILE_NAME.fullmatch(text.text)
    call = written if isinstance(written, Call) and written.arguments else None
    if call and call.name in ("yamlencode", "jsonencode"):
        return (Edit(call.span, (Kept(call.arguments[0].span, "MANIFEST"),)),)
    if call and call.name == "yamldecode":
        return wrapped(call.arguments[0], "file(", ")") if is_name else ()
    return wrapped(written, *(("yamldecode(file(", "))") if is_name else ("yamldecode(", ")")))


def _keyed(block: Block, argument: Attribute, items: Value | None) -> tuple[Edit, ...]:
    """Nothing where the block reads each.key, since we cannot tell which key was meant."""
    used = (r.steps[:2] for one in expressions_in(block.body) for r in references(one))
    if not isinstance(items, Seq) or ("each", "key") in used:
        return ()
    if all(kind_of(item) == "string" for item in items.items):
        return wrapped(argument.expression, "toset(", ")")
    if all(isinstance(dig(item, "metadata", "name"), String) for item in items.items):
        before, _, after = _KEYED.removeprefix("for_each = ").partition("DOCUMENTS")
        return wrapped(argument.expression, before, after)
    if all(isinstance(dig(item, "name"), String) for item in items.items):
        return wrapped(argument.expression, "{ for item in ", " : item.name => item }")
    return ()


def _in_for_each(inventory: Inventory) -> Iterator[Finding]:
    for scope, address, _, expansion in inventory.repeated:
        if expansion.fault in (None, "unknown") or expansion.argument is None:
            continue
        if expansion.fault == "sensitive" and _is_relayed(scope, expansion.argument):
            continue
        if expansion.fault == "sensitive":
            message = "for_each is given a sensitive value, whose keys would show in addresses."
            says = "Sensitive values ... cannot be used as for_each arguments"
            advice = "If the keys are no secret, go over nonsensitive(toset(keys(...))) instead."
        else:
            message = f"for_each is given a {expansion.fault}, and takes only a map or a set."
            says = "must be a map, or set of strings"
            advice = "Key each item by what names it, or wrap a list of strings in toset()."
        block, is_sensitive = scope.block(address.steps[-1].name), expansion.fault == "sensitive"
        edits = () if is_sensitive else _keyed(block, expansion.argument, expansion.value)
        documents = "manifest" in block.body.attributes and not (is_sensitive or edits)
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=address,
            message=message,
            primary=Label(expansion.argument.span, "this value"),
            terraform_says=f"Invalid for_each argument: {says}",
            advice=advice,
            replacement=_KEYED if documents else None,
            edits=edits,
            adds_keys=True,
            cause=str(expansion.argument.span),
        )
        yield finding.doubted(*scope.conditions)


def _is_relayed(scope: ModuleInstance, argument: Attribute) -> bool:
    """`terraform_data.output` drops the mark. We keep it, so that the value is never printed."""
    graph = scope.plan.graph
    behind = graph.closure(graph.referred_to(scope.node, argument.expression))
    return any(graph.nodes[name].name.startswith("terraform_data.") for name in behind)


def shape_faults(manifest: Value) -> list[Fault]:
    if isinstance(manifest, (Unknown, Opaque)):
        # Text is wrong whatever it says.
        is_text = (
            isinstance(manifest, Opaque) and manifest.not_null and kind_of(manifest) == "string"
        )
        return [_not_an_object(manifest)] if is_text else []
    if not isinstance(manifest, Map):
        return [_not_an_object(manifest)]
    kind = manifest.entries.get("kind")
    if isinstance(kind, String) and kind.text.endswith("List") and "items" in manifest.entries:
        message = "The manifest is a list of objects, and the resource takes one."
        if kind.text == "List" or "name" not in _metadata(manifest):
            return [Fault("list-of-objects", ("kind",), kind, message, _ONE_EACH)]
    return [*_key_faults(manifest), *_name_faults(manifest)]


def _metadata(manifest: Map) -> dict[str, Value]:
    metadata = manifest.entries.get("metadata")
    return dict(metadata.entries) if isinstance(metadata, Map) else {}


def _not_an_object(manifest: Value) -> Fault:
    message = f"The manifest is {described(manifest)}, not an object."
    advice = "Write an object with apiVersion, kind and metadata."
    if isinstance(manifest, Null):
        advice = "To leave the object out, set count to 0."
        return Fault("null-manifest", (), manifest, message, advice)
    if isinstance(manifest, Seq):
        advice = _ONE_EACH
    elif manifest.type.kind == "string":
        advice = "Wrap the text in yamldecode(), or in jsondecode() if it is JSON."
    return Fault("not-an-object", (), manifest, message, advice)


def _key_faults(manifest: Map) -> Iterator[Fault]:
    entries = manifest.entries
    for key in ("apiVersion", "kind", "metadata"):
        value = entries.get(key)
        if value is None:
            written = near_name(key, entries)
            advice = f"Rename {written!r} to {key}." if written else f"Add {key}."
            yield Fault("missing-key", (key,), manifest, f"The manifest has no {key}.", advice)
        elif key == "metadata":
            if not isinstance(value, (Map, Unknown, Opaque)):
                message = f"metadata is {described(value)}, not an object."
                yield Fault("bad-metadata", (key,), value, message, "Write an object with a name.")
        elif not isinstance(value, (String, Unknown, Opaque)) or value == String(""):
            state = "empty" if value == String("") else f"{described(value)}, not a string"
            message = f"{key} is {state}."
            yield Fault("bad-api-version-or-kind", (key,), value, message, f"Set {key}.")
    if "status" in entries:
        message = "The manifest has a status, which only the cluster may set."
        advice = "Delete the key, even if it is empty, or filter it out of the decoded value."
        without = '{ for key, value in manifest : key => value if key != "status" }'
        status, cure = entries["status"], Cure(drop="always")
        yield Fault("has-status", ("status",), status, message, advice, without, cure=cure)


def _name_faults(manifest: Map) -> Iterator[Fault]:
    metadata = manifest.entries.get("metadata")
    if not isinstance(metadata, Map):
        return
    name = metadata.entries.get("name")
    if name is None or isinstance(name, Null) or name == String(""):
        message = f"metadata.name is {'missing' if name is None else 'empty'}."
        advice = "Give the object a name."
        if "generateName" in metadata.entries:
            advice = "Give the object a name: the provider cannot use generateName."
        yield Fault("missing-name", ("metadata", "name"), name or metadata, message, advice)


RULE = Rule(
    id=ID,
    summary="A manifest or its for_each has a shape that Terraform refuses",
    check=check,
    outcomes={
        "bad-computed-field": Outcome(
            "error", "plan", "[computed_fields] cannot parse field path element"
        ),
        "null-manifest": Outcome("error", "plan", "Missing required argument"),
        "not-an-object": Outcome("error", "plan", _NOT_AN_OBJECT),
        "list-of-objects": Outcome("error", "plan", "resource not found in OpenAPI index"),
        "missing-key": Outcome("error", "plan", 'Attribute key missing from "manifest" value'),
        "bad-metadata": Outcome("error", "plan", NOT_IN_SCHEMA),
        "bad-api-version-or-kind": Outcome("error", "plan", GVK_ERROR),
        "has-status": Outcome("error", "plan", 'Forbidden attribute key in "manifest" value'),
        "missing-name": Outcome("error", "apply", "name is required"),
    },
    symptoms=(
        Symptom(
            "plan",
            "`for_each` is given a tuple, or a sensitive collection",
            "Invalid for_each argument ... must be a map, or set of strings",
            "Invalid for_each argument ... Sensitive values",
            cure="Give it a map or a set of strings, whose keys are not sensitive.",
        ),
        Symptom(
            "plan",
            "the manifest has a `status`",
            'Forbidden attribute key in "manifest" value',
            cure="Delete the key, even if it is empty, or filter it out of the decoded value.",
        ),
        Symptom(
            "plan",
            "the manifest has no `apiVersion`, `kind` or `metadata`",
            'Attribute key missing from "manifest" value',
            cure="Write an object with apiVersion, kind and metadata.",
        ),
        Symptom(
            "plan",
            "the manifest is no object, such as text that was not decoded",
            _NOT_AN_OBJECT,
            cure="Give it one object: wrap text in yamldecode(), and put a list under for_each.",
        ),
        Symptom(
            "plan",
            "the provider was given no kind, as when `ignore_changes` covers an imported manifest",
            'no matches for kind "" in',
            overrules=True,
            if_so="Take manifest out of ignore_changes until the import is applied.",
        ),
        Symptom(
            "plan",
            "the manifest is a `kind: List`",
            "cannot get resource type from OpenAPI ... List",
            if_so="Give each object an instance of its own, with for_each.",
        ),
        Symptom(
            "plan",
            "a path in `computed_fields` cannot be read",
            "[computed_fields] cannot parse field path element",
            cure='Write a key with dots or slashes as metadata.annotations["a.b/c"].',
        ),
        Symptom(
            "apply",
            "the manifest has no name, or only `generateName`",
            "Failed to determine if resource ... name is required",
            cure="Give the object a name: the provider cannot use generateName.",
        ),
        Symptom(
            "plan",
            "the manifest is null, or one of its three keys has the wrong type",
            GVK_ERROR,
            NOT_IN_SCHEMA,
            'Missing required argument ... "manifest"',
            if_so="Write an object with apiVersion, kind and metadata.",
            is_general=True,
        ),
    ),
)
