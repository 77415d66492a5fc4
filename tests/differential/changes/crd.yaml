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
