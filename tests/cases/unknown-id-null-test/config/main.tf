provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "random_id" "r" {
  byte_length = 4
}
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings", namespace = "default" }
    data       = { v = "x" }
  }
  count = random_id.r.id != null ? 1 : 0
}
