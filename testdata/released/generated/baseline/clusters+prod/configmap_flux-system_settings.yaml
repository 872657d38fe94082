patchlintBaseline: 1
target: "clusters/prod"
state: "manifest"
hash: sha256:a27989d8eefe5dc85a62a529007e24617c5a7e790824acb165b31df5da45eb6d
object:
  apiVersion: v1
  data:
    zone: eu
  kind: ConfigMap
  metadata:
    name: settings
    namespace: flux-system
