resources: [web.yaml, login.yaml]
patches:
  - path: scale-up.yaml
  - path: save-cost.yaml
