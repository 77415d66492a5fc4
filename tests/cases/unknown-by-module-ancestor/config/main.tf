provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}
module "m" {
  source = "./m"
  name   = kubernetes_namespace_v1.shop.metadata[0].name
}
data "kubernetes_namespace_v1" "system" {
  metadata {
    name = "kube-system"
  }
  depends_on = [module.m]
}
resource "kubernetes_manifest" "settings" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: default
  data:
    v: "x${data.kubernetes_namespace_v1.system.metadata[0].uid}"
  Y
  )
}
