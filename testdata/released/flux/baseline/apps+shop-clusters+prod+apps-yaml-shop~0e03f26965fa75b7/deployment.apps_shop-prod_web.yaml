patchlintBaseline: 1
target: "apps/shop#clusters/prod/apps.yaml:shop"
state: "manifest"
hash: sha256:d78461cad0e8ef456dbe18e7e50035e2c8d7f6cf30fc6030a7995f4a27093b69
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    namespace: shop-prod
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
