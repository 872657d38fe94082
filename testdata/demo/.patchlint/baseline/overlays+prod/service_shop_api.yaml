patchlintBaseline: 1
target: "overlays/prod"
state: "manifest"
hash: sha256:46c43e20b75a57efe4e6be21e4b66b9e27a0c047375998694e4e88cb5941e063
object:
  apiVersion: v1
  kind: Service
  metadata:
    name: api
    namespace: shop
  spec:
    ports:
    - port: 80
      targetPort: 8080
    selector:
      app: api
