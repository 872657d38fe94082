resources:
  - ../base
patches:
  - target:
      kind: Cluster
    patch: |
      - op: replace
        path: /spec/host
        value: <your-host>
