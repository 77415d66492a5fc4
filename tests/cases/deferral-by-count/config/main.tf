provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}
data "kubernetes_namespace_v1" "system" {
  metadata {
    name = "kube-system"
  }
  count = kubernetes_namespace_v1.shop.metadata[0].name == "shop" ? 1 : 0
}
resource "kubernetes_manifest" "settings" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: default
  data:
    v: "x${data.kubernetes_namespace_v1.system[0].metadata[0].uid}"
  Y
  )
}
