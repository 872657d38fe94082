apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buckets.patchlint.example}
spec:
  group: patchlint.example
  scope: Namespaced
  names: {kind: Bucket, plural: buckets}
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
              required: [region]
              x-kubernetes-validations:
                - rule: "!has(self.copies) || !has(self.maxCopies) || self.copies <= self.maxCopies"
              properties:
                region:
                  type: string
                  pattern: ^[a-z]+$
                  x-kubernetes-validations: [{rule: self == oldSelf, message: region is immutable}]
                tier: {type: string, enum: [hot, cold], default: hot}
                copies: {type: integer, minimum: 1, default: 2}
                maxCopies: {type: integer, maximum: 100}
                tags: {type: object, additionalProperties: {type: string, maxLength: 8}}
                origins: {type: array, maxItems: 3, items: {type: string}}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                rules:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, days: {type: integer, default: 30}}
