provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "terraform_data" "off" {
  count = 0
}
data "kubernetes_namespace_v1" "system" {
  metadata {
    name = "kube-system"
  }
  depends_on = [terraform_data.off]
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
