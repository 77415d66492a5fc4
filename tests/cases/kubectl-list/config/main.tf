terraform {
  required_providers {
    kubectl = {
      source = "alekc/kubectl"
    }
  }
}

provider "kubectl" {
  config_path = "~/.kube/config"
}

resource "kubectl_manifest" "it" {
  yaml_body = <<-YAML
    apiVersion: v1
    kind: List
    items:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: settings
  YAML
}
