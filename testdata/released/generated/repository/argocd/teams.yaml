apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: teams, namespace: argocd}
spec:
  generators: [{list: {elements: [{team: blue}, {team: red}]}}]
  template:
    metadata: {name: "{{team}}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/acme/platform.git", path: apps/quota}
      destination: {name: in-cluster, namespace: "{{team}}"}
