apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop-eu, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/acme/platform.git", path: apps/shop}
  destination: {server: "https://eu.k8s.example.com", namespace: shop-eu}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: jobs-eu, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/acme/platform.git", path: apps/jobs}
  destination: {server: "https://eu.k8s.example.com", namespace: jobs}
