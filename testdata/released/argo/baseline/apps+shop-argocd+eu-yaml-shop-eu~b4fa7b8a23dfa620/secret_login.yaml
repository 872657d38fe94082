patchlintBaseline: 1
target: "apps/shop#argocd/eu.yaml:shop-eu"
state: "manifest"
hash: sha256:34807627ee11dbaa79edecf4ef2226ea263f0dab345d8603ca1aad3725eee7cb
object:
  apiVersion: v1
  kind: Secret
  metadata:
    name: login
  stringData:
    password: patchlint:sha256:98d86764be0c76220de77356117aeb9f3cad81142ccfb05a5c30964be2b95845
    user: patchlint:sha256:7792f7e3dc9b50e70676b02a4a02a5ba7e2924128237aba280ffa27a90098009
