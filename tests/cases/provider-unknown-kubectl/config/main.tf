terraform {
  required_providers {
    kubectl = { source = "alekc/kubectl", version = "~> 2.1.0" }
  }
}
variable "lab_host" {}
variable "lab_token" {}
variable "lab_ca" {}
resource "terraform_data" "cluster" {
  input = { endpoint = var.lab_host, token = var.lab_token, ca = var.lab_ca }
}
provider "kubectl" {
  host                   = terraform_data.cluster.output.endpoint
  token                  = terraform_data.cluster.output.token
  cluster_ca_certificate = base64decode(terraform_data.cluster.output.ca)
  load_config_file       = false
}
resource "kubectl_manifest" "k" {
  yaml_body = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: k\n  namespace: default\n"
}
