patchlintBaseline: 1
target: "apps/shop#argocd/us.yaml:shop-us"
state: "manifest"
hash: sha256:de872d0344644dce68966ffbc8a286caf1df808692c02bab47d4ddc573adc7c6
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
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
