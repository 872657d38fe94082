apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - ../../base
patches:
  - path: scale-up.yaml
  - path: audit-logs.yaml
  - path: save-cost.yaml
