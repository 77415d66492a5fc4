provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "terraform_data" "t" {
  input = ["a", "b"]
}
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "n${count.index}", namespace = "default" }
    data       = { v = "x" }
  }
  count = length(terraform_data.t.output)
}
