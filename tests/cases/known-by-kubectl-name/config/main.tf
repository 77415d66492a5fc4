provider "kubernetes" {
  config_path = "~/.kube/config"
}
terraform {
  required_providers {
    kubectl = { source = "alekc/kubectl" }
  }
}
provider "kubectl" {
  config_path = "~/.kube/config"
}
resource "kubectl_manifest" "k" {
  yaml_body = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: k\n  namespace: default\n"
}
resource "kubernetes_manifest" "settings" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: default
  data:
    v: "x${kubectl_manifest.k.name}"
  Y
  )
}
