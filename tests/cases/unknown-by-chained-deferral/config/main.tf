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
  depends_on = [kubernetes_namespace_v1.shop]
}
data "kubernetes_namespace_v1" "second" {
  metadata {
    name = "kube-system"
  }
  depends_on = [data.kubernetes_namespace_v1.system]
}
resource "kubernetes_manifest" "settings" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: default
  data:
    v: "x${data.kubernetes_namespace_v1.second.metadata[0].uid}"
  Y
  )
}
