provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}
resource "helm_release" "app" {
  name  = "app"
  chart = "${path.module}/chart"

}
resource "helm_release" "again" {
  name       = "app"
  chart      = "${path.module}/chart"
  depends_on = [helm_release.app]
}
