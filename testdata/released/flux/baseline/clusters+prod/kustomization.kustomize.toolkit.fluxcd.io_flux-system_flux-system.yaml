patchlintBaseline: 1
target: "clusters/prod"
state: "manifest"
hash: sha256:be58760a46bb92ba9c6f907bd766df891163ac9a2cc47809e900d94ab6e12b02
object:
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    name: flux-system
    namespace: flux-system
  spec:
    interval: 10m
    path: ./clusters/prod
    prune: true
    sourceRef:
      kind: GitRepository
      name: flux-system
