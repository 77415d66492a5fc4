terraform {
  backend "kubernetes" {
    secret_suffix = "platform"
    config_path   = "~/.kube/config"
  }
}

provider "kubernetes" {
  config_path = "~/.kube/config"
}

data "terraform_remote_state" "apps" {
  backend = "kubernetes"

  config = {
    secret_suffix = "apps"
    config_path   = "~/.kube/config"
  }
}

resource "kubernetes_namespace_v1" "own" {
  metadata {
    name = "platform"
  }
}
