# A typed kind, one whose spec takes anything, and one without a schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
                weight: {type: number}
                owner: {type: string}
                enabled: {type: boolean}
                port: {x-kubernetes-int-or-string: true}
                memory: {x-kubernetes-int-or-string: true}
                tags: {type: array, items: {type: string}}
                labels: {type: object, additionalProperties: {type: string}}
                issuer:
                  type: object
                  properties: {name: {type: string}, group: {type: string}}
                routes:
                  type: array
                  items:
                    type: object
                    properties: {host: {type: string}, weight: {type: integer}, tls: {type: boolean}}
                pools:
                  type: object
                  additionalProperties:
                    type: object
                    properties: {replicas: {type: integer}, zone: {type: string}}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                partly:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: {mode: {type: string}}
                plugins:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      config: {type: object, x-kubernetes-preserve-unknown-fields: true}
                extensions:
                  type: object
                  additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.shop.example.com}
spec:
  group: shop.example.com
  scope: Cluster
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gizmos.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Gizmo, plural: gizmos}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
