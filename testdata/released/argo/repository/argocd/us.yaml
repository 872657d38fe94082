apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop-us, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/acme/platform.git", path: apps/shop}
  destination: {server: "https://us.k8s.example.com", namespace: shop-us}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: jobs-us, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/acme/platform.git", path: apps/jobs}
  destination: {server: "https://us.k8s.example.com", namespace: jobs}
