provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "terraform_data" "t" {
  input = { a = "b" }
}
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = each.key, namespace = "default" }
    data       = { v = "x" }
  }
  for_each = terraform_data.t.output
}
