patchlintBaseline: 1
target: "apps/jobs"
state: "manifest"
hash: sha256:ed61e2321a94c45bb5a9919e08e8e2550576ae1b395a056153958ef2630517de
object:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: migrate
    namespace: jobs
  spec:
    template:
      spec:
        containers:
        - image: migrate:1
          name: migrate
        restartPolicy: Never
