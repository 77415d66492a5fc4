variable "lab_host" {}
variable "lab_token" {}
variable "lab_ca" {}
resource "terraform_data" "cluster" {
  input = { endpoint = var.lab_host, token = var.lab_token, ca = var.lab_ca }
}
provider "kubernetes" {
  config_path = "~/.kube/config"
  token       = terraform_data.cluster.output.token
}
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings", namespace = "default" }
    data       = { v = "x" }
  }

}
