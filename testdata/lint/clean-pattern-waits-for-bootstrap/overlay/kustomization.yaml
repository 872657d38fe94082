resources:
  - generated.yaml
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/paused
        value: true
