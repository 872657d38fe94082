apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-staging
resources:
  - ../../base
patches:
  - path: probe.yaml
images:
  - name: registry.example.com/log-shiper
    newTag: "3.2"
