provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "random_id" "r" {
  byte_length = 4
}
resource "kubernetes_manifest" "ns" {
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = yamldecode("name: n${random_id.r.hex}") }
}
