"""A data source that reads the ConfigMap "a", and a resource that patches it."""

_NAMED = 'metadata {\n    name = "a"\n  }'


def lookup(meta=""):
    return f'\ndata "kubernetes_config_map_v1" "a" {{\n  {_NAMED}\n  {meta}\n}}\n'


def patch(meta=""):
    kind = 'api_version = "v1"\n  kind = "ConfigMap"\n  labels = { a = "b" }'
    return f'\nresource "kubernetes_labels" "a" {{\n  {kind}\n  {_NAMED}\n  {meta}\n}}\n'
