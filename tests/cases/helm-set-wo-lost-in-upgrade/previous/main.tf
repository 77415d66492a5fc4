provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
  wait  = false

  set             = [{ name = "mode", value = "slow" }]
  set_wo          = [{ name = "token", value = "example" }]
  set_wo_revision = 1
}
