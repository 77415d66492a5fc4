variable "lab_host" {}
variable "lab_token" {}
variable "lab_ca" {}
resource "terraform_data" "cluster" {
  input = { endpoint = var.lab_host, token = var.lab_token, ca = var.lab_ca }
}
provider "kubernetes" {
  host                   = terraform_data.cluster.output.endpoint
  token                  = var.lab_token
  cluster_ca_certificate = base64decode(terraform_data.cluster.output.ca)
}
resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}
