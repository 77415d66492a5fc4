# Beside ../samples.yaml: more kinds that have immutable fields.
apiVersion: v1
kind: Secret
metadata: {namespace: default, labels: {app: web}}
immutable: true
type: example.com/login
data: {user: YWRtaW4=, realm: c2hvcA==}
---
apiVersion: v1
kind: Service
metadata: {namespace: default}
spec: {clusterIP: None, selector: {app: db}, ports: [{name: db, port: 5432}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  storageClassName: slow
  persistentVolumeReclaimPolicy: Retain
  volumeMode: Filesystem
  mountOptions: [noatime]
  csi: {driver: disk.example.com, volumeHandle: disk, fsType: xfs, volumeAttributes: {tier: cold}}
---
apiVersion: batch/v1
kind: Job
metadata: {namespace: default}
spec:
  completions: 3
  parallelism: 2
  activeDeadlineSeconds: 600
  completionMode: NonIndexed
  template:
    metadata: {annotations: {example.com/run: first}}
    spec:
      restartPolicy: OnFailure
      dnsPolicy: ClusterFirst
      serviceAccountName: batch
      terminationGracePeriodSeconds: 30
      securityContext: {runAsUser: 1000, runAsNonRoot: true}
      containers:
        - name: load
          image: load:1
          imagePullPolicy: IfNotPresent
          env: [{name: MODE, value: fast}, {name: LEVEL, value: info}]
          ports: [{containerPort: 8080, protocol: TCP}]
          resources: {limits: {memory: 1Gi}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {}
value: 1000
description: urgent
preemptionPolicy: PreemptLowerPriority
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {}
spec: {controller: example.com/ingress, parameters: {kind: Settings, name: main}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {}
spec: {attachRequired: true, podInfoOnMount: true, volumeLifecycleModes: [Persistent]}
---
apiVersion: shop.example.com/v1
kind: Depot
metadata: {namespace: default}
spec:
  zone: east
  size: 3
  owner: shop
  tier: gold
  network: {name: main, ports: [80]}
  shelves: [{name: top, depth: 2, label: tools}]
