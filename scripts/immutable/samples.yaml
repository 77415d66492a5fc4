# The least that each kind needs. A kind has more samples where a field is valid only beside another.
# `when` names a switch without which the sample's findings do not hold.
samples:
  - {apiVersion: v1, kind: ConfigMap}
  - {apiVersion: v1, kind: ConfigMap, immutable: true, when: immutable}
  - {apiVersion: v1, kind: Secret}
  - {apiVersion: v1, kind: Secret, immutable: true, when: immutable}
  - {apiVersion: v1, kind: ServiceAccount}
  - {apiVersion: v1, kind: LimitRange}
  - {apiVersion: v1, kind: ResourceQuota}
  - {apiVersion: v1, kind: Service, spec: {ports: [{name: main, port: 80}]}}
  - apiVersion: v1
    kind: Service
    spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: main, port: 80}]}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - apiVersion: v1
    kind: PersistentVolume
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: a, volumeHandle: a}}
  - {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}
  - apiVersion: v1
    kind: Pod
    spec: &pod {containers: [{name: main, image: "app:1"}], volumes: [{name: a}, {name: b}]}
  - apiVersion: v1
    kind: ReplicationController
    spec: {selector: {app: web}, template: &template {metadata: {labels: {app: web}}, spec: *pod}}
  - {apiVersion: apps/v1, kind: Deployment, spec: &workload {selector: {matchLabels: {app: web}}, template: *template}}
  - {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
  - {apiVersion: apps/v1, kind: ReplicaSet, spec: *workload}
  - {apiVersion: apps/v1, kind: StatefulSet, spec: *workload}
  - apiVersion: apps/v1
    kind: StatefulSet
    spec: {<<: *workload, volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]}
  - {apiVersion: batch/v1, kind: Job, spec: &job {template: {spec: {<<: *pod, restartPolicy: Never}}}}
  - {apiVersion: batch/v1, kind: Job, spec: {<<: *job, completionMode: Indexed, completions: 3}}
  - apiVersion: batch/v1
    kind: Job
    spec: {<<: *job, manualSelector: true, selector: {matchLabels: {app: web}}}
  - {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/main}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy}
  - {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: main}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: &role {kind: ClusterRole, name: view}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: *role}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disk}
  - {apiVersion: storage.k8s.io/v1, kind: CSIDriver}
  - {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: disk, parameters: {tier: fast}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    spec:
      scope: Namespaced
      names: {kind: Thing, plural: things}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]

# Values for fields that have a syntax of their own, by the field's name.
values:
  accessModes: [ReadWriteOnce, ReadWriteMany]
  clusterIP: [127.10.0.5, 127.10.0.6]
  clusterIPs: [127.10.0.7, 127.10.0.8]
  completions: [4, 5]
  healthCheckNodePort: [30001, 30002]
  kind: [Role, ClusterRole, PersistentVolumeClaim, VolumeSnapshot]
  mountPath: [/one, /two]
  restartPolicy: [Never, OnFailure, Always]
  scope: [Namespaced, Cluster]
  volumeBindingMode: [Immediate, WaitForFirstConsumer]
  volumeLifecycleModes: [Persistent, Ephemeral]
  fsGroupPolicy: [File, None]

# What a part needs to be valid, beyond the fields that its schema calls required.
parts:
  Container: {image: "app:1"}
  ConfigMapEnvSource: {name: a}
  ConfigMapKeySelector: {name: a}
  ConfigMapProjection: {name: a}
  ConfigMapVolumeSource: {name: a}
  EnvFromSource: {secretRef: {name: a}}
  HostAlias: {ip: 192.0.2.1}
  LabelSelectorRequirement: {operator: NotIn, values: [c]}
  NodeSelectorRequirement: {operator: NotIn, values: [c]}
  ObjectFieldSelector: {fieldPath: metadata.name}
  PodDNSConfigOption: {name: a}
  PodFailurePolicyRule: {action: Ignore, onExitCodes: {operator: In, values: [3]}}
  Probe: {exec: {command: [a]}}
  ScopedResourceSelectorRequirement: {scopeName: PriorityClass, operator: In, values: [c]}
  SecretEnvSource: {name: a}
  SecretKeySelector: {name: a}
  SecretProjection: {name: a}
  SecretReference: {name: a, namespace: a}
  SecretVolumeSource: {secretName: a}
  Toleration: {key: a}
  TopologySelectorLabelRequirement: {values: [c]}
  TypedLocalObjectReference: {apiGroup: example.com}
  TypedObjectReference: {apiGroup: example.com}
