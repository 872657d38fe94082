patchlintBaseline: 1
target: "overlays/prod"
state: "manifest"
hash: sha256:98f2d8590d80d5b6baef7a1c10903d640a650aa888c25b6d397a09f69f96ddb6
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: api
    namespace: shop
  spec:
    replicas: 5
    selector:
      matchLabels:
        app: api
    template:
      metadata:
        labels:
          app: api
      spec:
        containers:
        - args:
          - --audit
          image: registry.example.com/log-shipper:3.1
          name: log-shipper
        - image: registry.example.com/shop:1.4.2
          name: api
          ports:
          - containerPort: 8080
