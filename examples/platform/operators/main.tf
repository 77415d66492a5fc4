provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_namespace_v1" "queues" {
  metadata {
    name = "queues"
  }
}

resource "kubernetes_manifest" "crd" {
  manifest = yamldecode(file("${path.module}/queues.yaml"))
}
