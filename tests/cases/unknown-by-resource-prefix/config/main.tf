provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "random_id" "r" {
  byte_length = 4
}
resource "kubernetes_manifest" "settings" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: default
  data:
    v: "x${resource.random_id.r.hex}"
  Y
  )
}
