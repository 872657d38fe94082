# What Kubernetes 1.31 to 1.37 differ in, as far as a server of 1.34 with other feature gates can show it.
# An entry without a kind is a pod's spec, and its `app` amends the one container.

# Fields
- {hostnameOverride: till.example.com}
- {hostnameOverride: Till}
- {hostnameOverride: till, hostNetwork: true}
- {hostnameOverride: till, setHostnameAsFQDN: true}
- {hostUsers: false}
- {hostUsers: false, hostPID: true}
- {hostUsers: false, hostNetwork: true}
- {hostUsers: false, app: {securityContext: {procMount: Unmasked}}}
- {app: {securityContext: {procMount: Unmasked}}}
- {hostUsers: false, volumes: [{name: d, persistentVolumeClaim: {claimName: d}}], app: {volumeDevices: [{name: d, devicePath: /d}]}}
- {resources: {limits: {cpu: "1"}}}
- {resources: {limits: {cpu: "1"}}, app: {resources: {limits: {cpu: "2"}}}}
- {resourceClaims: [{name: gpu, resourceClaimName: gpu}], app: {resources: {claims: [{name: gpu}]}}}
- {app: {resources: {claims: [{name: gpu}]}}}
- {securityContext: {seLinuxChangePolicy: Recursive}}
- {securityContext: {seLinuxChangePolicy: MountOption}}
- {securityContext: {supplementalGroupsPolicy: Strict}}
- {app: {securityContext: {fsGroup: 1}}}
- {app: {resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]}}
- {app: {resizePolicy: [{resourceName: disk, restartPolicy: NotRequired}]}}
- {os: {name: linux}, app: {lifecycle: {stopSignal: SIGINT}}}
- {app: {lifecycle: {stopSignal: SIGINT}}}
- {app: {restartPolicy: Never}}
- {app: {restartPolicy: Always}}
- {app: {restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [3]}}]}}
- {app: {restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [3]}}]}}
- {app: {restartPolicy: Never, restartPolicyRules: [{action: Stop, exitCodes: {operator: In, values: [3]}}]}}
- {app: {restartPolicy: Never, restartPolicyRules: [{action: Restart}]}}
- {initContainers: [{name: first, image: a, restartPolicy: OnFailure}]}
- {initContainers: [{name: first, image: a, restartPolicy: Never, livenessProbe: {exec: {command: [a]}}}]}
- {volumes: [{name: v, image: {reference: "data:1"}}]}
- {volumes: [{name: v, image: {reference: "data:1"}}], app: {volumeMounts: [{name: v, mountPath: /v}]}}
- {volumes: [{name: v, image: {reference: "data:1", pullPolicy: Seldom}}]}
- {volumes: [{name: v, projected: {sources: [{clusterTrustBundle: {name: roots, path: ca.pem}}]}}]}
- {volumes: [{name: v, projected: {sources: [{clusterTrustBundle: {name: roots, path: ../ca.pem}}]}}]}
- {volumes: [{name: v, projected: {sources: [{podCertificate: {signerName: a.example.com/b, keyType: ED25519, credentialBundlePath: c}}]}}]}
- {volumes: [{name: v, projected: {sources: [{podCertificate: {keyType: ED25519, credentialBundlePath: c}}]}}]}
- {volumes: [{name: v, emptyDir: {}}], app: {env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: a.env, key: A}}}]}}
- {app: {env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: a.env, key: A}}}]}}

# Values
- {app: {env: [{name: "1st name", value: a}]}}
- {app: {envFrom: [{prefix: "1:", configMapRef: {name: a}}]}}
- {app: {lifecycle: {preStop: {sleep: {seconds: 0}}}}}
- {dnsConfig: {searches: [_tcp.example.com]}}
- {dnsConfig: {searches: [.]}}
- {dnsConfig: {nameservers: [010.0.0.1]}}
- {hostAliases: [{ip: "::ffff:10.0.0.1", hostnames: [a]}]}
- {hostAliases: [{ip: "FD00:0::1", hostnames: [a]}]}
- {tolerations: [{key: a, operator: Gt, value: "1"}]}
- {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: ["a b"]}]}]}}}}
- {topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [app]}]}

# Services and networks
- {apiVersion: v1, kind: Service, metadata: {name: 3d}, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], trafficDistribution: PreferClose}}
- {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], trafficDistribution: PreferSameNode}}
- {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], externalIPs: [192.0.2.007]}}
- {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [{port: 80}], loadBalancerSourceRanges: [10.1.2.3/16]}}
- {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [{port: 80}], loadBalancerSourceRanges: [" 10.1.0.0/16"]}}
- apiVersion: v1
  kind: Service
  metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "10.0.0.0/8, 10.1.2.3/16"}}
  spec: {type: LoadBalancer, ports: [{port: 80}]}
- {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 010.0.0.1}]}]}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [010.0.0.1]}]}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [10.0.0.1], hints: {forNodes: [{name: a}]}}]}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: 3d, port: {number: 80}}}}}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: 3d, port: {number: 80}}}}]}}]}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{from: [{ipBlock: {cidr: 192.168.1.10/24}}]}]}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/08}}]}]}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.2.3/16]}}]}]}}
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [10.200.0.0/16]}}
- {apiVersion: v1, kind: Node, spec: {podCIDR: 10.1.2.3/24, podCIDRs: [10.1.2.3/24]}}

# Workloads
- {apiVersion: v1, kind: Pod, spec: {containers: [{name: app, image: a}], volumes: [{name: v, image: {reference: "data:1"}}]}}
- {apiVersion: v1, kind: Pod, spec: {containers: [{name: app, image: a, restartPolicy: Never}]}}
- apiVersion: apps/v1
  kind: StatefulSet
  spec: &set
    selector: {matchLabels: {app: a}}
    template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: a}]}}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *set, serviceName: a.b}}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *set, updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}}}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *set, updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0}}}}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *set, updateStrategy: {type: Recreate}}}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *set, volumeClaimTemplates: [{metadata: {name: data}}]}}
- apiVersion: apps/v1
  kind: StatefulSet
  spec: {<<: *set, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: App, image: a}]}}}
- {apiVersion: batch/v1, kind: Job, spec: {managedBy: example.com/queue, template: {spec: {restartPolicy: Never, containers: [{name: app, image: a}]}}}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: &scaler {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {<<: *scaler, scaleTargetRef: {kind: Deployment, name: a}}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {<<: *scaler, behavior: {scaleUp: {tolerance: 50m}}}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {<<: *scaler, behavior: {scaleUp: {tolerance: "-1"}}}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {<<: *scaler, minReplicas: 0}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: {<<: *scaler, minReplicas: 0, metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: "5"}}}]}

# Storage, quotas and devices
- apiVersion: v1
  kind: PersistentVolumeClaim
  spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- {apiVersion: v1, kind: PersistentVolumeClaim, spec: {<<: *claim, volumeAttributesClassName: fast}}
- {apiVersion: v1, kind: PersistentVolumeClaim, spec: {<<: *claim, dataSourceRef: {kind: PersistentVolumeClaim, name: a, namespace: b}}}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a.example.com, parameters: {iops: "1"}}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {nodeAllocatableUpdatePeriodSeconds: 60}}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {nodeAllocatableUpdatePeriodSeconds: 1}}
- {apiVersion: v1, kind: ResourceQuota, spec: {scopes: [VolumeAttributesClass]}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {strategy: OldestEmulationVersion}}
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {extendedResourceName: example.com/gpu}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a, tolerations: [{key: a, operator: Exists}]}}]}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  spec: {devices: {requests: [{name: a, firstAvailable: [{name: b, deviceClassName: a, tolerations: [{key: a, operator: Exists}]}]}]}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a, capacity: {requests: {memory: 1Gi}}}}]}}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema, spec: {priorityLevelConfiguration: {name: exempt}}}
- {apiVersion: batch/v1beta1, kind: CronJob}
