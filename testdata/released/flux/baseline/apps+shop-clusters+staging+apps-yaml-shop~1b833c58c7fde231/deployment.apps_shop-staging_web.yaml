patchlintBaseline: 1
target: "apps/shop#clusters/staging/apps.yaml:shop"
state: "manifest"
hash: sha256:a49e34b1ee489434141cdf303f5ba19e4c3fb9c0c1d8348b4dc9dc6b9d2ab197
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    namespace: shop-staging
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: shop:1
          name: web
