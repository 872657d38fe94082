patchlintBaseline: 1
target: "clusters/prod"
state: "manifest"
hash: sha256:02b192869b2457bfc9214722a9a8c1f45e62e71bfb127d403f7546bed8420f39
object:
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    name: jobs
    namespace: flux-system
  spec:
    interval: 10m
    path: ./apps/jobs
    prune: true
    sourceRef:
      kind: GitRepository
      name: flux-system
