patchlintBaseline: 1
target: "overlays/staging"
state: "manifest"
hash: sha256:6c93ddfdde216344a755f20dbbaffd9e8752f22420a3bf3e5719ff407df07c79
object:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: migrate
    namespace: shop-staging
  spec:
    template:
      spec:
        containers:
        - args:
          - migrate
          image: registry.example.com/shop:1.4.2
          name: migrate
        restartPolicy: Never
