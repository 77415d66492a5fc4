apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  strategy: {type: {{ .Values.s }} }
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      
      containers:
      - name: web
        image: nginx:1
        
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, namespace: default}
spec:
  {{ if eq .Values.s "Recreate" }}updateStrategy: {type: OnDelete}{{ end }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      
      containers:
      - name: web
        image: nginx:1
        
