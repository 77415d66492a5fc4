resource "terraform_data" "kubeconfig" {
  triggers_replace = "${path.module}/kubeconfig"
  provisioner "local-exec" {
    command = "cp ~/.kube/config ${self.triggers_replace}"
  }
}
provider "kubernetes" {
  config_path = terraform_data.kubeconfig.triggers_replace
}
resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}
