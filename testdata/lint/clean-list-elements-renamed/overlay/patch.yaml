apiVersion: example.com/v1
kind: Cluster
metadata:
  name: main
spec:
  subnets:
    - name: eu-a
      role: control
    - name: eu-b
      role: node
