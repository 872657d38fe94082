resources: [quota.yaml]
