resources:
  - cluster.yaml
