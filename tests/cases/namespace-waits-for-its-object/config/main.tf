provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "kubernetes_namespace_v1" "shop" {
  depends_on = [kubernetes_manifest.settings]
  metadata {
    name = "shop"
  }
}
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings", namespace = "shop" }
    data       = { v = "x" }
  }

}
