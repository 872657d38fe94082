patchlintBaseline: 1
target: "clusters/staging"
state: "manifest"
hash: sha256:345ec779b9cedfbe0940de4f9a9123fe6624632997386719c059e343c327a317
object:
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    name: flux-system
    namespace: flux-system
  spec:
    interval: 10m
    path: ./clusters/staging
    prune: true
    sourceRef:
      kind: GitRepository
      name: flux-system
