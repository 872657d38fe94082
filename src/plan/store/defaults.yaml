# What the server fills in, by the name of the struct. Defaults that depend on other fields are in defaults.rs.
# An empty map is there for its own struct's defaults to land in.
PodSpec:
  restartPolicy: Always
  dnsPolicy: ClusterFirst
  schedulerName: default-scheduler
  terminationGracePeriodSeconds: 30
  securityContext: {}
Container: {terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
Probe: {timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}
HTTPGetAction: {path: /, scheme: HTTP}
GRPCAction: {service: ""}
ObjectFieldSelector: {apiVersion: v1}
ResourceFieldSelector: {divisor: "0"}
ConfigMapVolumeSource: {defaultMode: 420}
SecretVolumeSource: {defaultMode: 420}
ProjectedVolumeSource: {defaultMode: 420}
DownwardAPIVolumeSource: {defaultMode: 420}
HostPathVolumeSource: {type: ""}
ServiceAccountTokenProjection: {expirationSeconds: 3600}

DeploymentSpec: {replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600, strategy: {}}
DeploymentStrategy: {type: RollingUpdate}
RollingUpdateDeployment: {maxSurge: 25%, maxUnavailable: 25%}
DaemonSetSpec: {revisionHistoryLimit: 10, updateStrategy: {}}
DaemonSetUpdateStrategy: {type: RollingUpdate}
RollingUpdateDaemonSet: {maxSurge: 0, maxUnavailable: 1}
StatefulSetSpec:
  replicas: 1
  revisionHistoryLimit: 10
  podManagementPolicy: OrderedReady
  persistentVolumeClaimRetentionPolicy: {}
  updateStrategy: {}
StatefulSetPersistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
StatefulSetUpdateStrategy: {type: RollingUpdate}
RollingUpdateStatefulSetStrategy: {partition: 0}
ReplicaSetSpec: {replicas: 1}
ReplicationControllerSpec: {replicas: 1}
CronJobSpec: {concurrencyPolicy: Allow, suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1}
PodFailurePolicyOnPodConditionsPattern: {status: "True"}
autoscaling.v1.HorizontalPodAutoscalerSpec: {minReplicas: 1, targetCPUUtilizationPercentage: 80}
autoscaling.v2.HorizontalPodAutoscalerSpec:
  minReplicas: 1
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
HorizontalPodAutoscalerBehavior:
  scaleUp:
    stabilizationWindowSeconds: 0
    selectPolicy: Max
    policies: [{type: Pods, value: 4, periodSeconds: 15}, {type: Percent, value: 100, periodSeconds: 15}]
  scaleDown:
    selectPolicy: Max
    policies: [{type: Percent, value: 100, periodSeconds: 15}]

ServiceSpec: {type: ClusterIP, sessionAffinity: None}
core.v1.EndpointPort: {protocol: TCP}
discovery.v1.EndpointPort: {name: "", protocol: TCP}
NetworkPolicy: {spec: {}}
NetworkPolicyPort: {protocol: TCP}
IngressClassParametersReference: {scope: Cluster}

Secret: {type: Opaque}
PersistentVolumeClaim: {apiVersion: v1, kind: PersistentVolumeClaim}
PersistentVolumeClaimSpec: {volumeMode: Filesystem}
PersistentVolumeSpec: {volumeMode: Filesystem, persistentVolumeReclaimPolicy: Retain}
StorageClass: {reclaimPolicy: Delete, volumeBindingMode: Immediate}
CSIDriver: {spec: {}}
CSIDriverSpec:
  attachRequired: true
  podInfoOnMount: false
  storageCapacity: false
  requiresRepublish: false
  seLinuxMount: false
  fsGroupPolicy: ReadWriteOnceWithFSType
  volumeLifecycleModes: [Persistent]

Namespace: {spec: {finalizers: [kubernetes]}}
PriorityClass: {preemptionPolicy: PreemptLowerPriority}
FlowSchemaSpec: {matchingPrecedence: 1000}
LimitedPriorityLevelConfiguration: {nominalConcurrencyShares: 30, lendablePercent: 0}
QueuingConfiguration: {queues: 64, handSize: 8, queueLengthLimit: 50}
ExactDeviceRequest: {allocationMode: ExactCount}

ValidatingWebhook: &webhook
  failurePolicy: Fail
  matchPolicy: Equivalent
  namespaceSelector: {}
  objectSelector: {}
  timeoutSeconds: 10
MutatingWebhook: {<<: *webhook, reinvocationPolicy: Never}
RuleWithOperations: {scope: "*"}
NamedRuleWithOperations: {scope: "*"}
MatchResources: {matchPolicy: Equivalent, namespaceSelector: {}, objectSelector: {}}
ValidatingAdmissionPolicySpec: {failurePolicy: Fail}
admissionregistration.v1.ServiceReference: {port: 443}
apiextensions.v1.ServiceReference: {port: 443}
apiregistration.v1.ServiceReference: {port: 443}
CustomResourceDefinitionSpec: {conversion: {strategy: None}}
CustomResourceDefinitionVersion: {served: false, storage: false}
