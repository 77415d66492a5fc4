provider "kubernetes" {
  config_path = "~/.kube/config"
}
provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}
resource "helm_release" "app" {
  name  = "app"
  chart = "${path.module}/chart"

}
resource "kubernetes_manifest" "status" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: status
    namespace: default
  data:
    v: "x${helm_release.app.status}"
  Y
  )
}
resource "kubernetes_manifest" "meta" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: meta
    namespace: default
  data:
    v: "x${helm_release.app.metadata.name}"
  Y
  )
}
resource "kubernetes_manifest" "version" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: version
    namespace: default
  data:
    v: "x${helm_release.app.version}"
  Y
  )
}
resource "kubernetes_manifest" "id" {
  manifest = yamldecode(<<-Y
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: id
    namespace: default
  data:
    v: "x${helm_release.app.id}"
  Y
  )
}
