patchlintBaseline: 1
target: "apps/shop#clusters/prod/apps.yaml:shop"
state: "manifest"
hash: sha256:0f7ac67ae4d44f9172a3e08feed6d3823f3cdd576c6cb5e8f5bfaf15a5795044
object:
  apiVersion: v1
  kind: Secret
  metadata:
    name: login
    namespace: shop-prod
  stringData:
    password: patchlint:sha256:9b1695c789dea764b76994ca27c49e5eadf0c1892f6575a3e306d837759a693e
    user: patchlint:sha256:fc1d37c2b84a14f3351307603cff3a5c6ab1bb96daa28b29949c05c7be27ca1a
