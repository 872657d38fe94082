apiVersion: example.com/v1
kind: Cluster
metadata:
  name: main
spec:
  size: 1
