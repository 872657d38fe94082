patchlintBaseline: 1
target: "clusters/prod"
state: "manifest"
hash: sha256:1239503d2e754e84bf40f9c0680867325423381a60fe5c3c5d01726bf39afc1d
object:
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    name: shop
    namespace: flux-system
  spec:
    interval: 10m
    path: ./apps/shop
    postBuild:
      substituteFrom:
      - kind: ConfigMap
        name: settings
    prune: true
    sourceRef:
      kind: GitRepository
      name: flux-system
