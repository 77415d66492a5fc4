# Objects with many parts and lists, for the seeds named parts-N.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: default}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}, annotations: {example.com/build: first}}
    spec:
      serviceAccountName: api
      initContainers: [{name: wait, image: "wait:1"}, {name: migrate, image: migrate}]
      containers:
        - name: api
          image: api:1
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: MODE, value: fast}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: USER, valueFrom: {configMapKeyRef: {name: api, key: user}}}
          ports: [{name: http, containerPort: 8080}, {name: dns, containerPort: 53, protocol: UDP}]
          livenessProbe: {httpGet: {path: /live, port: 8080}}
          startupProbe: {tcpSocket: {port: 8080}, failureThreshold: 30}
          lifecycle: {preStop: {httpGet: {port: 8080}}}
        - name: proxy
          image: proxy:2
          readinessProbe: {exec: {command: [check]}}
          securityContext: {capabilities: {drop: [ALL]}}
      volumes:
        - {name: settings, configMap: {name: api}}
        - {name: login, secret: {secretName: api}}
        - {name: scratch, emptyDir: {}}
        - {name: data, persistentVolumeClaim: {claimName: api}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {namespace: default}
spec:
  schedule: 0 4 * * *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: report
              image: report:1
              env:
                - {name: LEVEL, value: info}
                - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          volumes: [{name: logs, hostPath: {path: /var/log}}, {name: key, secret: {secretName: key}}]
---
apiVersion: v1
kind: Service
metadata: {namespace: default}
spec:
  type: NodePort
  selector: {app: api}
  sessionAffinity: ClientIP
  ports: [{name: http, port: 80}, {name: metrics, port: 9090, targetPort: 9091}]
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, annotations: {example.com/owner: shop}}
data: {mode: fast, level: info}
---
apiVersion: shop.example.com/v1
kind: Route
metadata: {namespace: default}
spec:
  host: shop.example.com
  labels: {tier: front}
  retry: {attempts: 3}
  tls: {secret: shop}
  rules:
    - {name: web, backend: {service: web}}
    - {name: old, redirect: {to: new}}
    - {name: files, backend: {service: files, port: 8080}, headers: {cache: long}}
