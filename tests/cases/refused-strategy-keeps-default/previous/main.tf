provider "kubernetes" {
  config_path = "~/.kube/config"
}
terraform {
  required_providers {
    kubectl = { source = "alekc/kubectl" }
  }
}

provider "kubectl" {
  config_path = "~/.kube/config"
}

provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "${path.module}/app"
  wait  = false
  set   = [{ name = "s", value = "RollingUpdate" }]
}

resource "kubernetes_manifest" "full" {
  manifest = yamldecode(<<-Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: full, namespace: default}
spec:
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
  )
}

resource "kubernetes_manifest" "part" {
  manifest = yamldecode(<<-Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: part, namespace: default}
spec:
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
  )
}

resource "kubernetes_manifest" "typeonly" {
  manifest = yamldecode(<<-Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: typeonly, namespace: default}
spec:
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
  )
}

resource "kubectl_manifest" "ssa" {
  wait_for_rollout  = false
  server_side_apply = true
  yaml_body         = <<-Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: ssa, namespace: default}
spec:
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
}

resource "kubectl_manifest" "ssafull" {
  wait_for_rollout  = false
  server_side_apply = true
  yaml_body         = <<-Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: ssafull, namespace: default}
spec:
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
}

resource "kubectl_manifest" "csa" {
  wait_for_rollout = false
  yaml_body        = <<-Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: csa, namespace: default}
spec:
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
}

resource "kubernetes_manifest" "sts" {
  manifest = yamldecode(<<-Y
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: sts, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
  )
}

resource "kubernetes_manifest" "ststype" {
  manifest = yamldecode(<<-Y
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ststype, namespace: default}
spec:
  updateStrategy: {type: RollingUpdate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
  )
}

resource "kubectl_manifest" "stscsa" {
  wait_for_rollout = false
  yaml_body        = <<-Y
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: stscsa, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
}

resource "kubectl_manifest" "stsssa" {
  wait_for_rollout  = false
  server_side_apply = true
  yaml_body         = <<-Y
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: stsssa, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1
Y
}
