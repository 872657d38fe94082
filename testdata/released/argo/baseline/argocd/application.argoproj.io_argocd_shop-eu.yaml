patchlintBaseline: 1
target: "argocd"
state: "manifest"
hash: sha256:d54e6b428cf820604f34408c9472c81b4a74e0466873f0f7b2df7f32f434445d
object:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    name: shop-eu
    namespace: argocd
  spec:
    destination:
      namespace: shop-eu
      server: https://eu.k8s.example.com
    project: default
    source:
      path: apps/shop
      repoURL: https://git.example.com/acme/platform.git
