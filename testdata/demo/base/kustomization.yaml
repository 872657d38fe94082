apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - api.yaml
  - migrate.yaml
images:
  - name: registry.example.com/shop
    newTag: 1.5.0
