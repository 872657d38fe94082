patchlintBaseline: 1
target: "argocd"
state: "manifest"
hash: sha256:e474e26b0aa12a89481e597655abf68ad478bf5124e47eca7368f69a33839538
object:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    name: jobs-eu
    namespace: argocd
  spec:
    destination:
      namespace: jobs
      server: https://eu.k8s.example.com
    project: default
    source:
      path: apps/jobs
      repoURL: https://git.example.com/acme/platform.git
