terraform {
  required_providers {
    kubectl = { source = "alekc/kubectl" }
  }
}

provider "kubectl" {
  config_path = "~/.kube/config"
}

provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_namespace_v1" "t" {
  metadata {
    name = "t"
  }
}

resource "kubectl_manifest" "none" {
  wait_for_rollout   = false
  override_namespace = kubernetes_namespace_v1.t.id
  yaml_body          = <<-Y
apiVersion: v1
kind: ConfigMap
metadata: {name: none}
Y
}

resource "kubectl_manifest" "same" {
  wait_for_rollout   = false
  override_namespace = kubernetes_namespace_v1.t.id
  yaml_body          = <<-Y
apiVersion: v1
kind: ConfigMap
metadata: {name: same, namespace: t}
Y
}

resource "kubectl_manifest" "known" {
  wait_for_rollout   = false
  override_namespace = kubernetes_namespace_v1.t.metadata[0].name
  yaml_body          = <<-Y
apiVersion: v1
kind: ConfigMap
metadata: {name: known}
Y
}
