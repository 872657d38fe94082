patchlintBaseline: 1
target: "clusters/prod"
state: "manifest"
hash: sha256:617832c5be6965fc0db85491f919d11e80dcc819f40f780b072e5ab537e828ce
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
    targetNamespace: shop-prod
