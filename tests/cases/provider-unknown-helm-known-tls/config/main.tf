variable "lab_host" {}
variable "lab_token" {}
variable "lab_ca" {}
resource "terraform_data" "cluster" {
  input = { endpoint = var.lab_host, token = var.lab_token, ca = var.lab_ca }
}
provider "helm" {
  kubernetes = {
    host     = terraform_data.cluster.output.endpoint
    token    = terraform_data.cluster.output.token
    insecure = true
  }
}
resource "helm_release" "app" {
  name  = "app"
  chart = "${path.module}/chart"

}
