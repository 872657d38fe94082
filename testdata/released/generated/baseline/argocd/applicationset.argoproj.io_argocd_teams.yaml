patchlintBaseline: 1
target: "argocd"
state: "manifest"
hash: sha256:229a162e95ec8d8c86d2c529b421647f21465ea6525fc420a8fb7f1fe593463e
object:
  apiVersion: argoproj.io/v1alpha1
  kind: ApplicationSet
  metadata:
    name: teams
    namespace: argocd
  spec:
    generators:
    - list:
        elements:
        - team: blue
        - team: red
    template:
      metadata:
        name: '{{team}}'
      spec:
        destination:
          name: in-cluster
          namespace: '{{team}}'
        project: default
        source:
          path: apps/quota
          repoURL: https://git.example.com/acme/platform.git
