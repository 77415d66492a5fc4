apiVersion: v1
kind: ConfigMap
metadata:
  name: BAD_NAME
  annotations:
    helm.sh/hook: pre-upgrade
