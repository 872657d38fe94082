patchlintBaseline: 1
target: "argocd"
state: "manifest"
hash: sha256:feb5238c9bd5f882e7dc754f3d71c50a8f26343ca4052d84f453ccc286a81bf8
object:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    name: jobs-us
    namespace: argocd
  spec:
    destination:
      namespace: jobs
      server: https://us.k8s.example.com
    project: default
    source:
      path: apps/jobs
      repoURL: https://git.example.com/acme/platform.git
