provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings", namespace = "default" }
    data       = { v = "x" }
  }
  for_each = []
}
