patchlintBaseline: 1
target: "clusters/staging"
state: "manifest"
hash: sha256:5e3ae8feec0e70e134774f77300cb0fe70cc56c5a4788894ad7585068a42c60a
object:
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    name: shop
    namespace: flux-system
  spec:
    interval: 10m
    path: ./apps/shop
    prune: true
    sourceRef:
      kind: GitRepository
      name: flux-system
    targetNamespace: shop-staging
