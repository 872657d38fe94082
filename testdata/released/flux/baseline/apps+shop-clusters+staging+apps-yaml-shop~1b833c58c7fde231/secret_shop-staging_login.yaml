patchlintBaseline: 1
target: "apps/shop#clusters/staging/apps.yaml:shop"
state: "manifest"
hash: sha256:78da14545d0ca5f9bcd20eee002bd32d13bdb0ea3557cddc12475dc95e9dfb11
object:
  apiVersion: v1
  kind: Secret
  metadata:
    name: login
    namespace: shop-staging
  stringData:
    password: patchlint:sha256:4b982e8a7272b3048ca1ea6d3c8672449121a57ac58e5c3eb69bcbffca07b5cf
    user: patchlint:sha256:56e67a3925bff36726a2b450483a43873b44c9875e3756726b16dab86b1e02fb
