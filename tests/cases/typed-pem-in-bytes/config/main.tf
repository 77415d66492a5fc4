provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_validating_webhook_configuration_v1" "hooks" {
  metadata {
    name = "hooks"
  }
  webhook {
    name                      = "check.shop.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      url       = "https://127.0.0.1:1/check"
      ca_bundle = file("${path.module}/ca.pem")
    }
    rule {
      api_groups   = ["shop.example.com"]
      api_versions = ["v1"]
      operations   = ["CREATE"]
      resources    = ["widgets"]
    }
  }
}

resource "kubernetes_api_service_v1" "shop" {
  metadata {
    name = "v1.shop.example.com"
  }
  spec {
    group                  = "shop.example.com"
    version                = "v1"
    group_priority_minimum = 1000
    version_priority       = 10
    ca_bundle              = file("${path.module}/ca.pem")
    service {
      name      = "shop"
      namespace = "default"
    }
  }
}
