apiVersion: example.com/v1
kind: Cluster
metadata:
  name: main
spec:
  subnets:
    - name: a
      role: control
    - name: b
      role: node
