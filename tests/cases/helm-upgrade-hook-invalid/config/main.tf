provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./c"
}
