patchlintBaseline: 1
target: "overlays/prod"
state: "manifest"
hash: sha256:f8afee4e94e76c19e9b9a8e56b7f1cc5aeea77bcbf3544a8e59a8a16167a6525
object:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: migrate
    namespace: shop
  spec:
    template:
      spec:
        containers:
        - args:
          - migrate
          image: registry.example.com/shop:1.4.2
          name: migrate
        restartPolicy: Never
