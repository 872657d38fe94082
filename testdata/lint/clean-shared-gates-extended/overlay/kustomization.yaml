resources:
  - ../base
patches:
  - path: ../shared/gates.yaml
  - path: patch.yaml
