"""The functions of the Kubernetes provider and of Terraform's built-in one."""

from tfk8s_doctor.lang.codecs import yaml
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import function
from tfk8s_doctor.lang.types import STRING
from tfk8s_doctor.lang.values import Null, Opaque, Seq, String, Value, opaque_from


@function("provider::kubernetes::manifest_decode_multi", STRING, copes="opaque")
def manifest_decode_multi(text: String | Opaque) -> Value:
    documents = yaml.decode_documents(text, yaml.Dialect.KUBERNETES)
    if documents is None:
        return opaque_from("manifest_decode_multi", text)
    return Seq(tuple(one for one in documents if not isinstance(one, Null)))


@function("provider::kubernetes::manifest_decode", STRING, copes="opaque")
def manifest_decode(text: String | Opaque) -> Value:
    manifests = manifest_decode_multi(text)
    if not isinstance(manifests, Seq):
        return opaque_from("manifest_decode", text)
    if not manifests.items:
        raise EvalError("this YAML holds no document", kind="bad-document")
    if len(manifests.items) > 1:
        message = f"this YAML holds {len(manifests.items)} documents, and only one can be decoded"
        raise EvalError(message, kind="multi-document", source=manifests.items[1].span)
    return manifests.items[0]
