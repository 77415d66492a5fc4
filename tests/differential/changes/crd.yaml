# A kind with rules that compare with oldSelf.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: depots.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Depot, plural: depots}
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
              x-kubernetes-validations: [{rule: "has(self.owner) == has(oldSelf.owner)"}]
              properties:
                zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                size: {type: integer, x-kubernetes-validations: [{rule: self <= oldSelf}]}
                owner: {type: string}
                tier: {type: string, default: gold, x-kubernetes-validations: [{rule: self == oldSelf}]}
                network:
                  type: object
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                  properties: {name: {type: string}, ports: {type: array, items: {type: integer}}}
                shelves:
                  type: array
                  maxItems: 9
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      label: {type: string}
                      depth: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}
---
# A kind whose parts have defaults.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Route, plural: routes}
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
                host: {type: string}
                labels: {type: object, additionalProperties: {type: string}}
                retry:
                  type: object
                  properties: {attempts: {type: integer}, backoff: {type: string, default: 1s}}
                tls:
                  type: object
                  required: [secret]
                  properties: {secret: {type: string}, mode: {type: string, default: Terminate}}
                rules:
                  type: array
                  maxItems: 9
                  items:
                    type: object
                    x-kubernetes-validations: [{rule: "!(has(self.backend) && has(self.redirect))"}]
                    properties:
                      name: {type: string}
                      weight: {type: integer, default: 1}
                      headers: {type: object, additionalProperties: {type: string}}
                      backend:
                        type: object
                        required: [service]
                        properties: {service: {type: string}, port: {type: integer, default: 80}}
                      redirect:
                        type: object
                        properties: {to: {type: string}, code: {type: integer, default: 302}}
