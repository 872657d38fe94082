patchlintBaseline: 1
target: "apps/quota"
state: "manifest"
hash: sha256:0cc800bae64f2e487471c09e6ecdfa829eb83116d3e0cb8de7d8f492bc8acf51
object:
  apiVersion: v1
  kind: ResourceQuota
  metadata:
    name: pods
  spec:
    hard:
      pods: "10"
