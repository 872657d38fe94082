# Objects that the server takes, with as many fields as can stand together. Each case puts its own name for NAME.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: NAME, labels: {app: a}, annotations: {example.com/Note: hello}, finalizers: [example.com/cleanup]}
  spec:
    replicas: 2
    minReadySeconds: 5
    progressDeadlineSeconds: 100
    revisionHistoryLimit: 3
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 10%}}
    selector: {matchLabels: {app: a}, matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
    template:
      metadata: {labels: {app: a}, annotations: {controller.kubernetes.io/pod-deletion-cost: "5"}}
      spec:
        terminationGracePeriodSeconds: 60
        initContainers:
          - {name: setup, image: a, ports: [{containerPort: 80, hostPort: 80}]}
          - {name: proxy, image: a, restartPolicy: Always, startupProbe: {grpc: {port: 90, service: a}}}
        containers:
          - name: web
            image: a:1
            imagePullPolicy: Always
            terminationMessagePolicy: File
            resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]
            ports: [{name: http, containerPort: 80, hostPort: 80, protocol: TCP}, {name: dns, containerPort: 53}]
            livenessProbe:
              httpGet: {path: /, port: http, scheme: HTTP, httpHeaders: [{name: Host, value: a}]}
              periodSeconds: 5
              successThreshold: 1
              terminationGracePeriodSeconds: 5
            readinessProbe: {tcpSocket: {port: 80}, successThreshold: 2, initialDelaySeconds: 1, timeoutSeconds: 2}
            startupProbe: {exec: {command: [ls]}, failureThreshold: 9}
            lifecycle: {preStop: {sleep: {seconds: 40}}, postStart: {httpGet: {port: 80}}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: NAME, finalizers: [orphan]}
  spec:
    replicas: 1
    selector: &selector {matchLabels: {app: a}}
    template:
      metadata: &labelled {labels: {app: a}}
      spec:
        resourceClaims: [{name: gpu, resourceClaimName: gpu}, {name: nic, resourceClaimTemplateName: nic}]
        containers:
          - name: web
            image: a
            resources:
              requests: {cpu: 100m, memory: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
              limits: {cpu: 1, ephemeral-storage: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
              claims: [{name: gpu, request: first}, {name: nic}]
            envFrom: [{prefix: A_, configMapRef: {name: a}}, {secretRef: {name: a, optional: true}}]
            env:
              - {name: A, value: a}
              - {name: B, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: C, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
              - {name: D, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
              - {name: E, valueFrom: {configMapKeyRef: {name: a, key: a}}}
              - {name: F, valueFrom: {secretKeyRef: {name: a, key: a}}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: NAME, finalizers: [example.com/a]}
  spec:
    minReadySeconds: 1
    revisionHistoryLimit: 1
    updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}
    selector: *selector
    template:
      metadata:
        labels: {app: a}
        annotations:
          container.apparmor.security.beta.kubernetes.io/plain: runtime/default
          seccomp.security.alpha.kubernetes.io/pod: runtime/default
      spec:
        hostNetwork: true
        hostPID: true
        hostIPC: false
        shareProcessNamespace: false
        os: {name: linux}
        securityContext:
          runAsUser: 1
          runAsGroup: 1
          fsGroup: 1
          fsGroupChangePolicy: Always
          supplementalGroups: [2]
          supplementalGroupsPolicy: Merge
          seLinuxChangePolicy: Recursive
          seccompProfile: {type: RuntimeDefault}
          sysctls: [{name: kernel.shmmax, value: "1"}]
        volumes: [{name: host, hostPath: {path: /var, type: Directory}}]
        containers:
          - name: agent
            image: a
            ports: [{containerPort: 90, hostPort: 90}]
            volumeMounts: [{name: host, mountPath: /host, mountPropagation: Bidirectional}]
            securityContext:
              privileged: true
              procMount: Default
              seccompProfile: {type: Localhost, localhostProfile: a.json}
              appArmorProfile: {type: Localhost, localhostProfile: a}
          - name: plain
            image: a
            securityContext: {allowPrivilegeEscalation: false, runAsUser: 1, capabilities: {add: [SYS_ADMIN]}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: NAME}
  spec:
    replicas: 1
    serviceName: db
    minReadySeconds: 1
    revisionHistoryLimit: 1
    podManagementPolicy: Parallel
    ordinals: {start: 1}
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
    selector: *selector
    template:
      metadata: *labelled
      spec:
        hostname: db
        subdomain: db
        volumes: [{name: scratch, emptyDir: {}}]
        containers: [{name: db, image: a, volumeMounts: [{name: data, mountPath: /data}]}]
    volumeClaimTemplates:
      - metadata: {name: data, labels: {app: a}}
        spec: &claim {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: NAME}
  spec:
    replicas: 1
    selector: {app: a}
    template:
      metadata: *labelled
      spec:
        containers: &containers [{name: a, image: a}]
        nodeName: node-1
        nodeSelector: {disk: ssd}
        priorityClassName: high
        runtimeClassName: kata
        serviceAccountName: app
        preemptionPolicy: Never
        overhead: {cpu: 1}
        hostname: a
        subdomain: a
        dnsPolicy: None
        dnsConfig: {nameservers: [192.0.2.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
        hostAliases: [{ip: 192.0.2.2, hostnames: [db.example.com]}]
        imagePullSecrets: [{name: registry}]
        readinessGates: [{conditionType: example.com/ready}]
        schedulingGates: [{name: example.com/gate}]
        tolerations:
          - {key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}
          - {operator: Exists}
- apiVersion: v1
  kind: PodTemplate
  metadata: {name: NAME}
  template:
    spec:
      containers: *containers
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, nodeTaintsPolicy: Honor}
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: *selector, matchLabelKeys: [b]}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: &nodes
            nodeSelectorTerms:
              - matchExpressions: [{key: disk, operator: In, values: [ssd]}, {key: cores, operator: Gt, values: ["2"]}]
                matchFields: [{key: metadata.name, operator: In, values: [node-1]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}, {key: b, operator: In, values: [c]}]}}
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: *selector, namespaces: [a], matchLabelKeys: [b], mismatchLabelKeys: [c]}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, podAffinityTerm: {topologyKey: zone, namespaceSelector: *selector}}
- apiVersion: v1
  kind: PodTemplate
  metadata: {name: NAME}
  template:
    spec:
      containers:
        - name: a
          image: a
          volumeDevices: [{name: disk, devicePath: /dev/disk}]
          volumeMounts:
            - {name: config, mountPath: /etc/a, subPath: a, readOnly: true, recursiveReadOnly: Enabled}
            - {name: tmp, mountPath: /tmp, subPathExpr: b}
      volumes:
        - {name: config, configMap: {name: a, defaultMode: 420, items: [{key: a, path: a, mode: 256}]}}
        - {name: secret, secret: {secretName: a, items: [{key: a, path: b/c}]}}
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
        - {name: disk, persistentVolumeClaim: {claimName: a}}
        - {name: own, ephemeral: {volumeClaimTemplate: {metadata: *labelled, spec: *claim}}}
        - {name: nfs, nfs: {server: a, path: /a}}
        - {name: csi, csi: {driver: csi.example.com, nodePublishSecretRef: {name: a}}}
        - name: facts
          downwardAPI:
            items:
              - {path: a, fieldRef: {fieldPath: metadata.labels}}
              - {path: b, resourceFieldRef: {containerName: a, resource: requests.cpu, divisor: 1m}}
        - name: all
          projected:
            defaultMode: 420
            sources:
              - configMap: {name: a, items: [{key: a, path: a}]}
              - secret: {name: a, items: [{key: a, path: b}]}
              - downwardAPI: {items: [{path: c, fieldRef: {fieldPath: metadata.name}}]}
              - serviceAccountToken: {path: token, audience: a, expirationSeconds: 3600}
- apiVersion: v1
  kind: PodTemplate
  metadata: {name: NAME}
  template:
    spec:
      containers: *containers
      volumes:
        - {name: a, awsElasticBlockStore: {volumeID: a, partition: 1}}
        - {name: b, gcePersistentDisk: {pdName: a, partition: 1}}
        - {name: c, azureFile: {secretName: a, shareName: a}}
        - {name: d, cephfs: {monitors: [a]}}
        - {name: e, rbd: {monitors: [a], image: a}}
        - {name: f, fc: {targetWWNs: [a], lun: 1}}
        - {name: g, iscsi: {targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 1, chapAuthSession: false}}
        - {name: h, gitRepo: {repository: a, directory: a}}
        - {name: i, flexVolume: {driver: a}}
        - {name: j, glusterfs: {endpoints: a, path: a}}
        - {name: k, cinder: {volumeID: a}}
- apiVersion: v1
  kind: PodTemplate
  metadata: {name: NAME}
  template:
    spec:
      os: {name: windows}
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, gmsaCredentialSpecName: a}}
      containers: [{name: a, image: a, securityContext: {runAsNonRoot: true, windowsOptions: {hostProcess: true}}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: NAME, labels: {app: a}}
  spec:
    restartPolicy: Never
    activeDeadlineSeconds: 60
    terminationGracePeriodSeconds: 5
    hostUsers: false
    securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}
    resources: {requests: {cpu: 2}, limits: {cpu: 3, memory: 1Gi}}
    containers:
      - {name: a, image: a, securityContext: {procMount: Unmasked}, resources: {limits: {cpu: 1}}}
      - {name: b, image: a, resources: {requests: {cpu: 1}}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: NAME, finalizers: [example.com/a]}
  spec:
    completionMode: Indexed
    completions: 5
    parallelism: 2
    backoffLimitPerIndex: 1
    maxFailedIndexes: 2
    activeDeadlineSeconds: 60
    ttlSecondsAfterFinished: 60
    podReplacementPolicy: Failed
    managedBy: example.com/queue
    successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
    podFailurePolicy:
      rules:
        - {action: FailIndex, onExitCodes: {containerName: a, operator: In, values: [1, 2]}}
        - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
    template: &once {metadata: *labelled, spec: {restartPolicy: Never, containers: *containers}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: NAME}
  spec: {manualSelector: true, selector: *selector, backoffLimit: 1, template: *once}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: NAME}
  spec:
    schedule: "*/5 1-3 * JAN mon"
    timeZone: Europe/Berlin
    concurrencyPolicy: Forbid
    startingDeadlineSeconds: 10
    successfulJobsHistoryLimit: 1
    jobTemplate: {metadata: *labelled, spec: {completionMode: Indexed, completions: 2, parallelism: 2, template: *once}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: NAME, finalizers: [example.com/a]}
  spec:
    scaleTargetRef: &web {apiVersion: apps/v1, kind: Deployment, name: web}
    minReplicas: 2
    maxReplicas: 5
    metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
      - type: ContainerResource
        containerResource: {name: memory, container: a, target: &average {type: AverageValue, averageValue: 1Gi}}
      - {type: Pods, pods: {metric: {name: a, selector: *selector}, target: *average}}
      - {type: Object, object: {describedObject: *web, metric: {name: a}, target: {type: Value, value: 1}}}
      - {type: External, external: {metric: {name: a}, target: *average}}
    behavior:
      scaleUp: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}
- apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: {name: NAME}
  spec: {scaleTargetRef: *web, minReplicas: 1, maxReplicas: 2, targetCPUUtilizationPercentage: 50}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: &kept {name: NAME, finalizers: [example.com/a], labels: {app: a}}
  spec: {minAvailable: 50%, selector: *selector, unhealthyPodEvictionPolicy: AlwaysAllow}
- apiVersion: v1
  kind: Service
  metadata: *kept
  spec:
    type: LoadBalancer
    selector: {app: a}
    externalIPs: [192.0.2.1]
    externalTrafficPolicy: Local
    internalTrafficPolicy: Local
    healthCheckNodePort: 30010
    loadBalancerClass: example.com/a
    loadBalancerIP: 192.0.2.2
    loadBalancerSourceRanges: [192.0.2.0/24]
    allocateLoadBalancerNodePorts: true
    sessionAffinity: ClientIP
    sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
    trafficDistribution: PreferClose
    ports:
      - {name: http, port: 80, targetPort: http, nodePort: 30011, appProtocol: kubernetes.io/h2c}
      - {name: dns, port: 53, protocol: UDP, targetPort: 5353, nodePort: 30012}
- apiVersion: v1
  kind: Service
  metadata: {name: NAME}
  spec: {clusterIP: None, clusterIPs: [None], ipFamilies: [IPv4], ipFamilyPolicy: SingleStack, ports: [{port: 80}]}
- apiVersion: v1
  kind: Service
  metadata: {name: NAME}
  spec: {type: ExternalName, externalName: db.example.com}
- apiVersion: v1
  kind: Service
  metadata: {name: NAME, annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 192.0.2.0/24}}
  spec: {type: LoadBalancer, ports: [{port: 80}]}
- apiVersion: v1
  kind: Endpoints
  metadata: *kept
  subsets:
    - addresses: [{ip: 192.0.2.1, hostname: a, nodeName: node-1}]
      ports: [{name: a, port: 80, protocol: TCP, appProtocol: http}, {name: b, port: 81}]
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: *kept
  addressType: IPv4
  endpoints: [{addresses: [192.0.2.1], hostname: a, nodeName: node-1, zone: a, hints: {forZones: [{name: a}]}}]
  ports: [{name: a, port: 80, protocol: TCP, appProtocol: http}, {port: 81}]
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: NAME, annotations: {kubernetes.io/ingress.class: edge}, finalizers: [example.com/a]}
  spec:
    ingressClassName: edge
    defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: a}}
    tls: [{hosts: [a.example.com], secretName: a}]
    rules:
      - host: "*.example.com"
        http:
          paths:
            - {path: /a, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}
            - {path: /b, pathType: ImplementationSpecific, backend: {service: {name: a, port: {name: http}}}}
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: *kept
  spec:
    controller: example.com/edge
    parameters: {apiGroup: example.com, kind: Settings, name: a, scope: Namespace, namespace: a}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: *kept
  spec:
    podSelector: *selector
    policyTypes: [Ingress, Egress]
    ingress: [{from: [{podSelector: {}, namespaceSelector: *selector}], ports: [{port: http, protocol: TCP}]}]
    egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 80, endPort: 90}]}]
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: *kept, spec: {cidrs: [10.97.0.0/24]}}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: NAME
    finalizers: [foregroundDeletion]
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: a, uid: a, controller: true}]
  data: {a.txt: a}
  binaryData: {b: YQ==}
- {apiVersion: v1, kind: Secret, metadata: *kept, type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: a}}
- {apiVersion: v1, kind: Secret, metadata: {name: NAME}, type: kubernetes.io/basic-auth, data: {username: YQ==}}
- {apiVersion: v1, kind: Secret, metadata: {name: NAME}, type: kubernetes.io/ssh-auth, stringData: {ssh-privatekey: a}}
- apiVersion: v1
  kind: Secret
  metadata: {name: NAME}
  type: kubernetes.io/dockerconfigjson
  stringData: {.dockerconfigjson: "{}"}
- apiVersion: v1
  kind: Secret
  metadata: {name: NAME, annotations: {kubernetes.io/service-account.name: a}}
  type: kubernetes.io/service-account-token
- {apiVersion: v1, kind: ServiceAccount, metadata: *kept, secrets: [{name: a}], imagePullSecrets: [{name: a}]}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: NAME
    labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn-version: v1.30}
  spec: {finalizers: [kubernetes]}
- apiVersion: v1
  kind: ResourceQuota
  metadata: *kept
  spec: {hard: {requests.storage: 1Gi, secrets: 5, count/jobs.batch: 2, requests.example.com/gpu: 1, limits.cpu: 1}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: NAME}
  spec:
    hard: {pods: 5, requests.cpu: 1}
    scopes: [NotTerminating]
    scopeSelector:
      matchExpressions: [{scopeName: PriorityClass, operator: In, values: [a]}, {scopeName: NotBestEffort, operator: Exists}]
- apiVersion: v1
  kind: LimitRange
  metadata: *kept
  spec:
    limits:
      - {type: Container, min: {cpu: 1}, defaultRequest: {cpu: 2}, default: {cpu: 3}, max: {cpu: 4}}
      - {type: Pod, min: {memory: 1Gi}, max: {memory: 4Gi}, maxLimitRequestRatio: {memory: 2}}
      - {type: PersistentVolumeClaim, max: {storage: 1Gi}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: *kept
  spec:
    accessModes: [ReadWriteOncePod]
    resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}
    storageClassName: fast
    volumeAttributesClassName: gold
    volumeMode: Block
    volumeName: a
    selector: *selector
    dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: NAME}
  spec: {<<: *claim, dataSourceRef: {apiGroup: example.com, kind: Backup, name: a}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: *kept
  spec:
    accessModes: [ReadWriteOnce, ReadOnlyMany]
    capacity: {storage: 1Gi}
    storageClassName: fast
    volumeAttributesClassName: gold
    persistentVolumeReclaimPolicy: Delete
    mountOptions: [ro]
    csi:
      driver: csi.example.com
      volumeHandle: a
      nodeStageSecretRef: &secret {name: a, namespace: a}
      nodePublishSecretRef: *secret
      controllerExpandSecretRef: *secret
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: NAME}
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /a}, nodeAffinity: {required: *nodes}}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: *kept
  provisioner: example.com/Disk
  parameters: {a: b}
  reclaimPolicy: Retain
  volumeBindingMode: WaitForFirstConsumer
  allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: *kept, driverName: a, parameters: {a: b}}
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: *kept
  spec: {fsGroupPolicy: File, volumeLifecycleModes: [Ephemeral], tokenRequests: [{audience: a, expirationSeconds: 600}]}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: *kept, value: 100, preemptionPolicy: Never}
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: *kept
  handler: kata
  overhead: {podFixed: {cpu: 1}}
  scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, operator: Exists}]}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: *kept, spec: {leaseDurationSeconds: 5, leaseTransitions: 1}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: *kept
  rules: [{apiGroups: [""], resources: [pods], resourceNames: [a], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: *kept
  aggregationRule: {clusterRoleSelectors: [*selector]}
  rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: *kept
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}
  subjects: [{kind: ServiceAccount, name: a}, {kind: User, name: a, apiGroup: rbac.authorization.k8s.io}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: *kept
  roleRef: {kind: ClusterRole, name: a}
  subjects: [{kind: ServiceAccount, name: a, namespace: a}, {kind: Group, name: a}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: *kept
  webhooks:
    - name: check.example.com
      admissionReviewVersions: [v1, v2]
      sideEffects: None
      failurePolicy: Ignore
      timeoutSeconds: 5
      clientConfig: {service: {name: a, namespace: a, path: /check, port: 443}}
      namespaceSelector: *selector
      matchConditions: [{name: always, expression: "true"}]
      rules: [&rule {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods, pods/*], scope: "*"}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: NAME}
  webhooks:
    - name: edit.example.com
      admissionReviewVersions: [v1]
      sideEffects: NoneOnDryRun
      reinvocationPolicy: IfNeeded
      clientConfig: {url: "https://edit.example.com/a"}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: *kept
  spec:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    matchConstraints: {matchPolicy: Exact, resourceRules: [{<<: *rule, resourceNames: [a]}]}
    variables: [{name: a, expression: "true"}]
    validations: [{expression: "true", message: a, reason: Invalid}]
    auditAnnotations: [{key: a, valueExpression: "'a'"}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: *kept
  spec:
    policyName: a
    validationActions: [Deny, Audit]
    paramRef: {name: a, namespace: a, parameterNotFoundAction: Deny}
    matchResources: {objectSelector: *selector, excludeResourceRules: [*rule]}
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1.NAME, finalizers: [example.com/a]}
  spec:
    group: NAME
    version: v1
    groupPriorityMinimum: 100
    versionPriority: 100
    insecureSkipTLSVerify: true
    service: {name: a, namespace: a, port: 443}
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  metadata: *kept
  spec:
    matchingPrecedence: 500
    priorityLevelConfiguration: {name: a}
    distinguisherMethod: {type: ByUser}
    rules:
      - subjects: [{kind: Group, group: {name: a}}, {kind: ServiceAccount, serviceAccount: {name: "*", namespace: a}}]
        resourceRules: [{verbs: [get], apiGroups: [""], resources: ["*"], namespaces: [a]}]
        nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz/*]}]
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: PriorityLevelConfiguration
  metadata: *kept
  spec:
    type: Limited
    limited:
      nominalConcurrencyShares: 5
      lendablePercent: 5
      borrowingLimitPercent: 5
      limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 10}}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: *kept
  spec: {selectors: [{cel: {expression: "true"}}], config: [{opaque: {driver: gpu.example.com, parameters: {a: b}}}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: *kept
  spec:
    spec:
      devices:
        requests:
          - {name: a, exactly: {deviceClassName: gpu, allocationMode: ExactCount, count: 1}}
          - {name: b, firstAvailable: [{name: c, deviceClassName: gpu}]}
