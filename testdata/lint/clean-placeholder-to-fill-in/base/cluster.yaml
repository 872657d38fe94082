apiVersion: example.com/v1
kind: Cluster
metadata:
  name: main
spec:
  host: <your-host>
