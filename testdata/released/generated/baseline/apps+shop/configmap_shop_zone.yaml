patchlintBaseline: 1
target: "apps/shop"
state: "manifest"
hash: sha256:3477ea6c75cb8090e52d196b7d0cee629ac32ae33331b3fcead6cab786fc27a6
object:
  apiVersion: v1
  data:
    zone: in-${zone}
  kind: ConfigMap
  metadata:
    name: zone
    namespace: shop
