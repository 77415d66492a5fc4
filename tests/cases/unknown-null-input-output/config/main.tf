provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "terraform_data" "t" {}
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings", namespace = "default" }
    data       = { v = "x" }
  }
  count = terraform_data.t.output == null ? 1 : 0
}
