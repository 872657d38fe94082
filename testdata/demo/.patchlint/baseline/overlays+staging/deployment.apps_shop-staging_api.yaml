patchlintBaseline: 1
target: "overlays/staging"
state: "manifest"
hash: sha256:0597f2d0019bee22c56139d7059d72515ad44c82fdb40df1166833be18d9286c
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: api
    namespace: shop-staging
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: api
    template:
      metadata:
        labels:
          app: api
      spec:
        containers:
        - image: registry.example.com/shop:1.4.2
          name: api
          ports:
          - containerPort: 8080
        - image: registry.example.com/log-shipper:3.1
          name: log-shipper
