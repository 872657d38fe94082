resources:
  - ../base
patches:
  - path: patch.yaml
replacements:
  - source:
      kind: Cluster
      fieldPath: metadata.name
    targets:
      - select:
          kind: Cluster
        fieldPaths: [spec.host]
