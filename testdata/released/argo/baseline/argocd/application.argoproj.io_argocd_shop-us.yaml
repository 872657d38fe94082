patchlintBaseline: 1
target: "argocd"
state: "manifest"
hash: sha256:3666198122683acb18885e915048175502a4314851f9d19519d62aaf773d10f3
object:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    name: shop-us
    namespace: argocd
  spec:
    destination:
      namespace: shop-us
      server: https://us.k8s.example.com
    project: default
    source:
      path: apps/shop
      repoURL: https://git.example.com/acme/platform.git
