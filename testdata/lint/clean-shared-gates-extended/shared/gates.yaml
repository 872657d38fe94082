apiVersion: example.com/v1
kind: Cluster
metadata:
  name: main
spec:
  gates: A=true,B=true
