# What the cluster tests edit. Each has an `object`, `edits` that make sense for it, and `drift` that somebody
# else may cause. An edit sets values by JSON pointer; `-` appends, and null removes. Blind edits are added to these.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {labels: {team: a}, annotations: {note: a}}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template: &template
        metadata: {labels: {app: web, tier: front}}
        spec:
          serviceAccountName: web
          tolerations: [{key: a, operator: Exists}]
          volumes: [{name: config, configMap: {name: web}}, {name: tmp, emptyDir: {}}]
          containers:
            - name: app
              image: app:1
              args: [a, b]
              env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: C, value: c}]
              ports: [{name: http, containerPort: 80}]
              resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
              volumeMounts: [{name: config, mountPath: /etc/app}]
              readinessProbe: {httpGet: {port: http}}
            - {name: helper, image: helper}
  edits:
    - &pod1 {/spec/template/spec/containers/0/resources/requests: {cpu: 0.5, memory: 1024Mi}}
    - &pod2 {/spec/template/spec/containers/0/ports/-: {name: dns, containerPort: 80, protocol: UDP}}
    - &pod3 {/spec/template/spec/containers/0/env/0: {name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}}
    - &pod4 {/spec/template/spec/volumes/1: {name: tmp, secret: {secretName: s}}}
    - &pod5 {/spec/template/spec/hostNetwork: false, /spec/template/spec/dnsPolicy: ClusterFirst}
    - &pod6 {/spec/template/spec/containers/0/readinessProbe: {tcpSocket: {port: 80}}}
    - &pod7 {/spec/template/spec/containers/1/securityContext: {privileged: false}}
    - &pod8 {/spec/template/spec/containers/0/env/-: {name: A, value: again}}
    - &pod9 {/spec/selector/matchLabels/tier: front}
    - {/spec/strategy: {type: Recreate}}
    - {/spec/strategy: {rollingUpdate: {maxSurge: 25%}}}
    - {/spec/template/spec/containers/1/image: "helper:2"}
    - {/metadata/finalizers: [a.example/x]}
  drift:
    - {/spec/replicas: 7}
    - &drift1 {/spec/template/spec/containers/0/image: "app:hotfix"}
    - &drift2 {/spec/template/spec/containers/-: {name: proxy, image: "proxy:1"}}
    - &drift3 {/spec/template/spec/containers/0/env/1: {name: INJECTED, value: x}}
    - &drift4 {/spec/template/spec/tolerations/-: {key: b, operator: Exists}}
    - &drift5 {/metadata/labels/owner: ops}
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {labels: {team: a}}
    spec:
      serviceName: db
      selector: {matchLabels: {app: web}}
      template: *template
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  edits:
    - *pod1
    - *pod3
    - *pod9
    - {/spec/updateStrategy: {type: OnDelete}}
    - {/spec/updateStrategy: {type: RollingUpdate}}
    - {/spec/podManagementPolicy: Parallel}
    - {/spec/volumeClaimTemplates/0/spec/resources/requests/storage: "1073741824"}
    - {/spec/volumeClaimTemplates/0/spec/resources/requests/storage: 2Gi}
    - {/spec/volumeClaimTemplates/0/spec/volumeMode: Filesystem}
    - {/spec/template/spec/containers/0/volumeMounts/-: {name: data, mountPath: /data}}
  drift: [*drift1, *drift2, *drift5]
- object:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {labels: {team: a}}
    spec: {selector: {matchLabels: {app: web}}, template: *template}
  edits: [*pod2, *pod4, *pod5, *pod6, *pod7, *pod8, {/spec/updateStrategy: {type: OnDelete}}]
  drift: [*drift2, *drift3, *drift4]
- object:
    apiVersion: batch/v1
    kind: Job
    spec: &job
      backoffLimit: 2
      template: {spec: {restartPolicy: Never, containers: [{name: run, image: "run:1", command: [go]}]}}
  edits:
    - {/spec/parallelism: 2}
    - {/spec/completions: 3}
    - {/spec/completions: 1, /spec/suspend: false}
    - {/spec/ttlSecondsAfterFinished: 60}
    - {/spec/template/spec/nodeSelector: {a: b}}
  drift: [{/spec/suspend: true}]
- object:
    apiVersion: batch/v1
    kind: CronJob
    spec: {schedule: "*/5 * * * *", jobTemplate: {spec: *job}}
  edits: [{/spec/schedule: "@daily"}, {/spec/schedule: "0 24 * * *"}, {/spec/concurrencyPolicy: Allow}, {/spec/suspend: false}]
  drift: [{/spec/suspend: true}]
- object:
    apiVersion: v1
    kind: Service
    spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53}]}
  edits: &service
    - {/spec/type: NodePort}
    - {/spec/type: ClusterIP}
    - {/spec/type: LoadBalancer}
    - {/spec/clusterIP: None}
    - {/spec/type: ExternalName, /spec/externalName: a.example}
    - {/spec/sessionAffinity: ClientIP}
    - {/spec/ports/-: {name: udp, port: 53, protocol: UDP}}
    - {/spec/ports/1/targetPort: 53, /spec/ports/1/protocol: TCP}
  drift: [{/spec/selector/pinned: "true"}, {/spec/ports/-: {name: debug, port: 9}}]
- object:
    apiVersion: v1
    kind: Service
    spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: http, port: 80}, {name: dns, port: 53}]}
  edits: *service
- object:
    apiVersion: v1
    kind: Service
    spec: {clusterIP: None, selector: {app: web}, ports: [{name: http, port: 80}, {name: dns, port: 53}]}
  edits: *service
- object:
    apiVersion: v1
    kind: ConfigMap
    metadata: {labels: {team: a}}
    data: {a: "1", b: "x\ny\n"}
  edits: [{/immutable: true}, {/binaryData: {c: eA==}}, {/binaryData: {a: eA==}}, {/data/no key: x}]
  drift: [{/data/other: x}, {/data/a: "2"}, {/immutable: true}, *drift5]
- object:
    apiVersion: v1
    kind: Secret
    data: {a: eA==}
    stringData: {b: x, c: z}
  edits: [{/type: Opaque}, {/type: a.example/x}, {/type: kubernetes.io/tls}, {/data: null, /stringData/a: x}]
  drift: [{/data/b: eQ==}, {/immutable: true}]
- object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
  edits: [{/spec/resources/requests/storage: 1024Mi}, {/spec/volumeMode: Block}, {/spec/volumeName: disk}]
- object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec:
      rules:
        - host: a.example
          http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
  edits: [{/spec/ingressClassName: nginx}, {/spec/tls: [{hosts: [a.example], secretName: tls}]}]
- object:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    spec: {podSelector: {}, ingress: [{from: [{podSelector: {matchLabels: {a: b}}}], ports: [{port: 80}]}]}
  edits: [{/spec/policyTypes: [Ingress]}, {/spec/egress: [{}]}, {/spec/ingress/0/ports/0/protocol: TCP}]
- object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  edits: [{/spec/minReplicas: 1}, {/spec/minReplicas: 9}, {/spec/behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}]
  drift: [{/spec/maxReplicas: 9}]
- object:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
  edits: [{/spec/maxUnavailable: 1}, {/spec/minAvailable: null, /spec/maxUnavailable: 50%}]
  drift: [{/spec/selector/matchLabels/other: x}, {/spec/minAvailable: null, /spec/maxUnavailable: 1}]
- object:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
    subjects: [{kind: ServiceAccount, name: web}, {kind: Group, name: devs}]
  edits: [{/roleRef/kind: ClusterRole}, {/subjects/1/apiGroup: rbac.authorization.k8s.io}]
  drift: [{/subjects/-: {kind: User, name: ann}}]
- object:
    apiVersion: patchlint.example/v1
    kind: Bucket
    spec: {region: north, maxCopies: 4, tags: {a: b}, origins: [a, b], extra: {a: [1]}, rules: [{name: a}, {name: b, days: 1}]}
  edits: [{/spec/tier: hot}, {/spec/tier: warm}, {/spec/copies: 5}, {/spec/region: south}, {/spec/rules/0/days: 30}, {/spec/tags: {}}]
  drift: [{/spec/tags/other: x}, {/spec/origins/-: c}, {/spec/rules/-: {name: c}}, {/spec/copies: 3}]
