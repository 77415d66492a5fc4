provider "kubernetes" {
  config_path = "~/.kube/config"
}

variable "replicas" {
  type = number
}

resource "kubernetes_manifest" "orders" {
  manifest = {
    apiVersion = "mq.example.com/v1"
    kind       = "Queue"
    metadata   = { name = "orders", namespace = "queues" }
    spec       = { replicas = var.replicas }
  }
}
