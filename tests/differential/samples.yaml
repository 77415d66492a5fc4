# Manifests that apply and settle as they are. Each case gives its copy a NAME of its own.
apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, labels: {app: web}, annotations: {example.com/owner: shop}}
immutable: true
data: {mode: fast, retries: "3"}
binaryData: {blob: aGVsbG8=}
---
apiVersion: v1
kind: Secret
metadata: {namespace: default}
type: Opaque
data: {user: YWRtaW4=}
---
apiVersion: v1
kind: Namespace
metadata: {labels: {team: shop}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: default, annotations: {example.com/role: reader}}
automountServiceAccountToken: true
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: Service
metadata: {namespace: default}
spec:
  type: ClusterIP
  selector: {app: web}
  sessionAffinity: None
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 80, targetPort: 8080, protocol: TCP}
    - {name: admin, port: 81, targetPort: admin}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: fast
  volumeMode: Filesystem
  resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {namespace: kube-public}
spec:
  hard: {pods: "20", requests.cpu: "4", limits.memory: 16Gi}
---
apiVersion: v1
kind: Pod
metadata: {namespace: default}
spec:
  restartPolicy: Never
  containers:
    - name: tool
      image: tool:1
      stdin: true
      command: [sleep, "60"]
      resources: {limits: {cpu: 500m, memory: 1Gi}, requests: {cpu: 250m, memory: 512Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: default, labels: {app: web}}
spec:
  replicas: 2
  minReadySeconds: 5
  revisionHistoryLimit: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {example.com/scrape: "true"}}
    spec:
      serviceAccountName: web
      terminationGracePeriodSeconds: 20
      nodeSelector: {pool: main}
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      tolerations: [{key: spot, operator: Equal, value: "yes", effect: NoSchedule}]
      containers:
        - name: web
          image: web:1
          imagePullPolicy: Always
          args: [--verbose]
          env:
            - {name: MODE, value: fast}
            - {name: USER, valueFrom: {secretKeyRef: {name: web, key: user, optional: true}}}
          ports: [{name: http, containerPort: 8080}]
          resources: {limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 500m, memory: 256Mi}}
          readinessProbe: {httpGet: {path: /ready, port: 8080}, initialDelaySeconds: 5, periodSeconds: 3}
          volumeMounts: [{name: scratch, mountPath: /scratch, readOnly: true}]
      volumes: [{name: scratch, emptyDir: {sizeLimit: 2Gi}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: default}
spec:
  serviceName: db
  replicas: 1
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "db:1", workingDir: /data, securityContext: {privileged: false}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: default}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      hostPID: true
      dnsPolicy: ClusterFirstWithHostNet
      containers: [{name: agent, image: "agent:1", resources: {limits: {memory: 128Mi}}}]
      volumes: [{name: logs, hostPath: {path: /var/log, type: Directory}}]
---
apiVersion: batch/v1
kind: Job
metadata: {namespace: default}
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 60
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "migrate:1", command: [migrate]}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {namespace: default}
spec:
  schedule: 0 3 * * *
  suspend: true
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: backup, image: "backup:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: default}
spec:
  ingressClassName: nginx
  tls: [{hosts: [shop.example.com], secretName: shop}]
  rules:
    - host: shop.example.com
      http:
        paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {namespace: default}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {team: shop}}}]
      ports: [{port: 8080, protocol: TCP}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {}
rules: [{apiGroups: [""], resources: [pods], resourceNames: [web], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
  - {kind: ServiceAccount, name: web, namespace: default}
  - {kind: Group, name: shop, apiGroup: rbac.authorization.k8s.io}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 512Mi}}}]
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {namespace: default}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {}
provisioner: disk.example.com
allowVolumeExpansion: true
reclaimPolicy: Retain
mountOptions: [noatime]
parameters: {type: ssd}
---
apiVersion: shop.example.com/v1
kind: Widget
metadata: {namespace: default, labels: {app: web}}
spec:
  size: 3
  weight: 1.5
  owner: shop
  enabled: true
  port: 8080
  memory: 1Gi
  tags: [blue, round]
  labels: {tier: front}
  issuer: {name: main, group: example.com}
  routes: [{host: shop.example.com, weight: 10, tls: true}]
  pools: {main: {replicas: 2, zone: a}}
  values: {image: {tag: v1}, hosts: [a, b], replicas: 2}
  partly: {mode: fast}
  plugins: [{name: cache, config: {seconds: 30}}]
---
apiVersion: shop.example.com/v1
kind: Gadget
metadata: {}
spec: {size: 3, owner: shop, parts: [{name: lid, spare: true}], limits: {memory: 1Gi}}
---
apiVersion: shop.example.com/v1
kind: Gizmo
metadata: {namespace: default, labels: {app: web}}
spec: {size: 3, owner: shop, tags: [blue], limits: {memory: 1Gi}}
---
apiVersion: v1
kind: LimitRange
metadata: {namespace: kube-public}
spec:
  limits: [{type: Container, max: {cpu: "8", memory: 8Gi}, default: {cpu: "1", memory: 1Gi}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.NAME.example.com}
spec:
  group: NAME.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things, shortNames: [th]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          description: A thing.
          required: [spec]
          properties:
            spec: {type: object, nullable: true, properties: {size: {type: integer, minimum: 1}}}
