apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: default
  annotations:
    example.com/team: billing
data:
  mode: fast
