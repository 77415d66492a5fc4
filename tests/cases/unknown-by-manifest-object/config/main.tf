provider "kubernetes" {
  config_path = "~/.kube/config"
}
resource "kubernetes_manifest" "ns" {
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "shop", labels = { a = "b" } } }
}
resource "kubernetes_manifest" "settings" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: default
  data:
    v: "x${kubernetes_manifest.ns.object.metadata.uid}"
  Y
  )
}
resource "kubernetes_manifest" "labelled" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: labelled
    namespace: default
  data:
    v: "x${kubernetes_manifest.ns.object.metadata.labels.a}"
  Y
  )
}
