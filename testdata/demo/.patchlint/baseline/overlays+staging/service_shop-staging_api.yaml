patchlintBaseline: 1
target: "overlays/staging"
state: "manifest"
hash: sha256:0644225c7c48e226dcdae3d331654b2632c171f04587f69b96c249103b7dc4f0
object:
  apiVersion: v1
  kind: Service
  metadata:
    name: api
    namespace: shop-staging
  spec:
    ports:
    - port: 80
      targetPort: 8080
    selector:
      app: api
