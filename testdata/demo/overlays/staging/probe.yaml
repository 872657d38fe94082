apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  template:
    spec:
      containers:
        - name: api
          readinesProbe:
            httpGet: {path: /ready, port: 8080}
