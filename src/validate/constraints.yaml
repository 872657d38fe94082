# What the server demands of single fields, by the name of the struct. Types and most enums are in the schema, and
# rules that read several fields are in code. Of a list, the words for a value hold for each element.
#
#   required       is there, and is not ""        filled      is not "", if it is there
#   1..9  1..  ..9 a number or quantity's range   positive    a quantity above 0
#   is=a,b         one of these                   most=9      elements, or bytes of a string
#   unique         no element twice               unique=key  no two elements agree in this field
#   star-alone     nothing beside `*`             labels      a map of valid labels
#   port           a port's number or name        unchecked   the server does not look inside
#
# Any other word is a `Format`. A word may hold only in some releases: word@33.. from 1.33 on, word@..33 before it,
# word@Gate where that feature gate is on by default, and word@!Gate where it is not. What a release drops is not checked.

LabelSelector: {matchLabels: labels}
LabelSelectorRequirement:
  key: required qualified-name
  operator: required is=In,NotIn,Exists,DoesNotExist
  values: label-value

# Pods
PodSpec:
  containers: required
  volumes: unique=name
  serviceAccountName: dns-subdomain
  nodeSelector: labels
  nodeName: dns-subdomain
  hostname: dns-label
  hostnameOverride: filled dns-subdomain most=64
  subdomain: dns-label
  priorityClassName: dns-subdomain
  runtimeClassName: filled dns-subdomain
  activeDeadlineSeconds: 1..2147483647
  schedulingGates: unique=name
  resourceClaims: unique=name
  ephemeralContainers: unchecked
PodOS: {name: "required is=linux,windows"}
PodDNSConfig:
  nameservers: most=3 ip plain-ip@StrictIPCIDRValidation
  searches: most=32 search-domain dns-name@!RelaxedDNSSearchValidation
PodDNSConfigOption: {name: required}
HostAlias: {ip: required ip plain-ip@StrictIPCIDRValidation, hostnames: dns-subdomain}
PodReadinessGate: {conditionType: required qualified-name}
PodSchedulingGate: {name: required qualified-name}
PodResourceClaim:
  name: required dns-label
  resourceClaimName: filled dns-subdomain
  resourceClaimTemplateName: filled dns-subdomain

# Containers
Container:
  name: required dns-label
  image: required
  ports: unique=name
  volumeMounts: unique=mountPath
  volumeDevices: unique=name unique=devicePath
  resizePolicy: unique=resourceName
  restartPolicy: filled is=Always,OnFailure,Never
  restartPolicyRules: most=20
ContainerRestartRule: {action: "required is=Restart,RestartAllContainers", exitCodes: required}
ContainerRestartRuleOnExitCodes: {operator: "required is=In,NotIn", values: most=255}
ContainerPort: {containerPort: required port, hostPort: port, name: port}
ContainerResizePolicy:
  resourceName: required is=cpu,memory
  restartPolicy: required is=NotRequired,RestartContainer
EnvVar: {name: required env-name plain-env-name@!RelaxedEnvironmentVariableValidation}
FileKeySelector: {key: required env-name, volumeName: required dns-label, path: required no-parent}
EnvFromSource: {prefix: env-name plain-env-name@!RelaxedEnvironmentVariableValidation}
ConfigMapKeySelector: &key {name: required dns-subdomain, key: required data-key}
SecretKeySelector: *key
ConfigMapEnvSource: {name: required name-prefix}
SecretEnvSource: {name: required name-prefix}
ObjectFieldSelector: {apiVersion: is=v1}
ResourceFieldSelector: {resource: required}
VolumeMount:
  name: required
  mountPath: required
  subPath: relative-path no-parent
  subPathExpr: relative-path no-parent
  recursiveReadOnly: filled is=Disabled,IfPossible,Enabled
VolumeDevice: {name: required, devicePath: required no-parent}
Probe:
  initialDelaySeconds: 0..
  timeoutSeconds: 0..
  periodSeconds: 0..
  failureThreshold: 0..
  terminationGracePeriodSeconds: 1..
ExecAction: {command: required}
HTTPGetAction: {port: required port}
TCPSocketAction: {port: required port}
GRPCAction: {port: required port}
HTTPHeader: {name: required header-name}
SleepAction: {seconds: 0..}
core.v1.ResourceClaim: {name: required, request: dns-label}

# Security
PodSecurityContext:
  runAsUser: &id 0.. ..2147483647
  runAsGroup: *id
  fsGroup: *id
  supplementalGroups: *id
  sysctls: unique=name
  seLinuxChangePolicy: filled is=Recursive,MountOption
SecurityContext: {runAsUser: *id, runAsGroup: *id}
Sysctl: {name: required sysctl}
SeccompProfile: {type: required, localhostProfile: relative-path no-parent}
AppArmorProfile: {type: required, localhostProfile: filled trimmed most=4095}
WindowsSecurityContextOptions:
  gmsaCredentialSpecName: filled dns-subdomain
  gmsaCredentialSpec: filled most=65536
  runAsUserName: filled

# Scheduling
Toleration: {key: qualified-name, value: label-value}
Taint: {key: required qualified-name, value: label-value, effect: required}
NodeSelector: {nodeSelectorTerms: required}
NodeSelectorRequirement: {key: required qualified-name, operator: required}
PreferredSchedulingTerm: {weight: required 1..100}
WeightedPodAffinityTerm: {weight: required 1..100, podAffinityTerm: required}
PodAffinityTerm:
  topologyKey: required qualified-name
  namespaces: dns-label
  matchLabelKeys: qualified-name
  mismatchLabelKeys: qualified-name
TopologySpreadConstraint:
  maxSkew: required 1..
  topologyKey: required
  whenUnsatisfiable: required
  minDomains: 1..
  matchLabelKeys: qualified-name
RuntimeClass: {handler: required dns-label}
Scheduling: {nodeSelector: labels}

# Volumes
Volume: {name: required dns-label}
ConfigMapVolumeSource: {name: required, defaultMode: &mode 0..511}
SecretVolumeSource: {secretName: required, defaultMode: *mode}
DownwardAPIVolumeSource: {defaultMode: *mode}
ProjectedVolumeSource: {defaultMode: *mode}
KeyToPath: {key: required, path: &file required relative-path no-parent file-path, mode: *mode}
DownwardAPIVolumeFile: {path: *file, mode: *mode}
ClusterTrustBundleProjection: {path: *file, name: filled}
PodCertificateProjection: {signerName: required, keyType: required}
ConfigMapProjection: {name: required}
SecretProjection: {name: required}
ServiceAccountTokenProjection: {path: *file, expirationSeconds: 600..4294967296}
PersistentVolumeClaimVolumeSource: {claimName: required}
EphemeralVolumeSource: {volumeClaimTemplate: required}
PersistentVolumeClaimTemplate: {spec: required}
EmptyDirVolumeSource: {sizeLimit: 0..}
HostPathVolumeSource: {path: required no-parent}
LocalVolumeSource: {path: required no-parent}
NFSVolumeSource: {server: required, path: required absolute-path}
CSIVolumeSource: {driver: required driver-name}
CSIPersistentVolumeSource: {driver: required driver-name, volumeHandle: required}
GitRepoVolumeSource: {repository: required, directory: relative-path no-parent}
AWSElasticBlockStoreVolumeSource: {volumeID: required, partition: 0..255}
GCEPersistentDiskVolumeSource: {pdName: required, partition: 0..255}
AzureDiskVolumeSource: {diskName: required, diskURI: required}
AzureFileVolumeSource: {secretName: required, shareName: required}
AzureFilePersistentVolumeSource: {secretName: required, shareName: required, secretNamespace: filled}
CephFSVolumeSource: {monitors: required}
CephFSPersistentVolumeSource: {monitors: required}
CinderVolumeSource: {volumeID: required}
CinderPersistentVolumeSource: {volumeID: required}
FlexVolumeSource: {driver: required}
FlexPersistentVolumeSource: {driver: required}
GlusterfsVolumeSource: {endpoints: required, path: required}
GlusterfsPersistentVolumeSource: {endpoints: required, path: required, endpointsNamespace: filled dns-label}
ISCSIVolumeSource: &iscsi {targetPortal: required, iqn: required iscsi-name, initiatorName: filled iscsi-name, lun: 0..255}
ISCSIPersistentVolumeSource: *iscsi
PhotonPersistentDiskVolumeSource: {pdID: required}
PortworxVolumeSource: {volumeID: required}
QuobyteVolumeSource: {registry: required, volume: required}
RBDVolumeSource: {monitors: required, image: required}
RBDPersistentVolumeSource: {monitors: required, image: required}
ScaleIOVolumeSource: &scaleio {gateway: required, system: required, volumeName: required}
ScaleIOPersistentVolumeSource: *scaleio
StorageOSVolumeSource: &storageos {volumeName: required dns-label, volumeNamespace: dns-label}
StorageOSPersistentVolumeSource: *storageos
VsphereVirtualDiskVolumeSource: {volumePath: required}

# Storage
PersistentVolumeClaimSpec: {storageClassName: dns-subdomain, volumeAttributesClassName: dns-subdomain}
PersistentVolumeSpec: {storageClassName: dns-subdomain, volumeAttributesClassName: filled dns-subdomain}
VolumeNodeAffinity: {required: required}
StorageClass: {provisioner: required any-case-name, reclaimPolicy: "is=Delete,Retain", parameters: most=512}
TopologySelectorLabelRequirement: {key: required qualified-name, values: required unique}
TopologySelectorTerm: {matchLabelExpressions: required unique=key}
VolumeAttributesClass: {driverName: required any-case-name, parameters: required most=512}
CSIDriverSpec:
  fsGroupPolicy: filled is=ReadWriteOnceWithFSType,File,None
  volumeLifecycleModes: filled is=Persistent,Ephemeral
  tokenRequests: unique=audience
  nodeAllocatableUpdatePeriodSeconds: 10..
TokenRequest: {expirationSeconds: 600..4294967296}
CSIStorageCapacity: {storageClassName: required dns-subdomain, capacity: 0..}

# Workloads
DeploymentSpec: {replicas: 0.., minReadySeconds: 0.., revisionHistoryLimit: 0..}
ReplicaSetSpec: {replicas: 0.., minReadySeconds: 0..}
ReplicationControllerSpec: {replicas: 0.., minReadySeconds: 0..}
DaemonSetSpec: {minReadySeconds: 0.., revisionHistoryLimit: 0..}
StatefulSetSpec: {replicas: 0.., minReadySeconds: 0.., serviceName: dns-label@33..}
StatefulSetOrdinals: {start: 0..}
RollingUpdateStatefulSetStrategy: {partition: 0..}
StatefulSetPersistentVolumeClaimRetentionPolicy: {whenDeleted: &retention "is=Retain,Delete", whenScaled: *retention}
JobSpec:
  parallelism: 0..
  completions: 0..
  backoffLimit: 0..
  activeDeadlineSeconds: 0..
  ttlSecondsAfterFinished: 0..
  backoffLimitPerIndex: 0..
  maxFailedIndexes: 0..
  managedBy: filled domain-path most=63
JobTemplateSpec: {metadata: unchecked}
PodFailurePolicy: {rules: most=20}
PodFailurePolicyRule: {action: required, onPodConditions: most=20}
PodFailurePolicyOnExitCodesRequirement: {operator: required, values: required unique most=255, containerName: filled}
PodFailurePolicyOnPodConditionsPattern: {type: required qualified-name, status: "is=True,False,Unknown"}
SuccessPolicy: {rules: required most=20}
SuccessPolicyRule: {succeededCount: 0..}
CronJobSpec:
  successfulJobsHistoryLimit: 0..
  failedJobsHistoryLimit: 0..
  startingDeadlineSeconds: 0..
  timeZone: filled time-zone

# Autoscaling
autoscaling.v1.CrossVersionObjectReference: &scaled {kind: path-segment, name: path-segment, apiVersion: api-version}
autoscaling.v2.CrossVersionObjectReference: *scaled
autoscaling.v1.HorizontalPodAutoscalerSpec: {targetCPUUtilizationPercentage: 1..}
MetricSpec: {type: "required is=Resource,ContainerResource,Pods,Object,External"}
ResourceMetricSource: {name: required, target: required}
ContainerResourceMetricSource: {name: required, container: required dns-label, target: required}
PodsMetricSource: {metric: required, target: required}
ObjectMetricSource: {metric: required, target: required}
ExternalMetricSource: {metric: required, target: required}
MetricIdentifier: {name: required path-segment, selector: unchecked}
MetricTarget:
  type: required is=Utilization,Value,AverageValue
  value: positive
  averageValue: positive
  averageUtilization: 1..
HPAScalingRules: {tolerance: 0.., stabilizationWindowSeconds: 0..3600, selectPolicy: "filled is=Max,Min,Disabled"}
HPAScalingPolicy: {type: "required is=Pods,Percent", value: required 1.., periodSeconds: required 1..1800}

# Services
ServiceSpec:
  selector: labels
  ports: unique=name
  externalIPs: ip reachable-ip plain-ip@StrictIPCIDRValidation
  ipFamilies: filled unique
  clusterIP: plain-ip@StrictIPCIDRValidation
  loadBalancerSourceRanges: plain-cidr@StrictIPCIDRValidation
  clusterIPs: most=2
  loadBalancerClass: filled qualified-name
  healthCheckNodePort: port
  trafficDistribution: filled is=PreferClose,PreferSameZone,PreferSameNode is=PreferClose@!PreferSameTrafficDistribution
ServicePort: {port: required port, name: dns-label, appProtocol: filled qualified-name}
ClientIPConfig: {timeoutSeconds: 1..86400}
EndpointAddress:
  ip: required ip reachable-ip plain-ip@StrictIPCIDRValidation
  hostname: dns-label
  nodeName: filled dns-subdomain
core.v1.EndpointPort: {port: required port, name: dns-label, appProtocol: filled qualified-name}
EndpointSlice: {addressType: required, endpoints: most=1000, ports: most=20000 unique=name}
Endpoint: {addresses: required most=100, hostname: filled dns-label, nodeName: filled dns-subdomain}
EndpointHints: {forZones: most=8 unique=name, forNodes: most=8 unique=name}
ForZone: {name: label-value}
ForNode: {name: required dns-subdomain}
discovery.v1.EndpointPort: {name: dns-label, appProtocol: filled qualified-name}

# Networking
IngressSpec: {ingressClassName: filled dns-subdomain}
IngressRule: {host: host}
IngressTLS: {hosts: tls-host, secretName: dns-subdomain}
HTTPIngressRuleValue: {paths: required}
HTTPIngressPath: {pathType: required, backend: required}
IngressServiceBackend: {name: required dns-label service-name@!RelaxedServiceNameValidation}
ServiceBackendPort: {name: port, number: port}
IngressClass: {spec: required}
IngressClassSpec: {controller: required domain-path most=250}
IngressClassParametersReference:
  apiGroup: filled dns-subdomain
  kind: required path-segment
  name: required path-segment
  namespace: filled dns-label
  scope: filled is=Cluster,Namespace
NetworkPolicySpec: {policyTypes: most=2}
NetworkPolicyPort: {port: filled port, endPort: port}
IPBlock: {cidr: plain-cidr@StrictIPCIDRValidation, except: cidr plain-cidr@StrictIPCIDRValidation}
ServiceCIDR: {spec: required}
ServiceCIDRSpec: {cidrs: required most=2 cidr}

# Policy of a namespace
LimitRangeSpec: {limits: unique=type}
LimitRangeItem: {type: required qualified-name}
ScopedResourceSelectorRequirement: {scopeName: required, operator: required}

# Access
PolicyRule: {verbs: required}
AggregationRule: {clusterRoleSelectors: required}
RoleRef: {name: path-segment}

# Admission
ValidatingWebhookConfiguration: {webhooks: unique=name}
MutatingWebhookConfiguration: {webhooks: unique=name}
ValidatingWebhook: &webhook
  name: required full-domain
  sideEffects: required is=None,NoneOnDryRun
  admissionReviewVersions: required unique service-name
  timeoutSeconds: 1..30
  matchConditions: most=64 unique=name
MutatingWebhook: {<<: *webhook, reinvocationPolicy: "filled is=Never,IfNeeded"}
admissionregistration.v1.WebhookClientConfig: {url: filled webhook-url}
admissionregistration.v1.ServiceReference: {name: required, namespace: required, port: port, path: webhook-path}
RuleWithOperations: &rule
  operations: required star-alone
  apiGroups: required star-alone
  apiVersions: required filled star-alone
  resources: required filled
  scope: filled is=Cluster,Namespaced,*
NamedRuleWithOperations: {<<: *rule, resourceNames: unique path-segment}
MatchCondition: {name: required qualified-name, expression: required worded}
ValidatingAdmissionPolicy: {spec: required}
ValidatingAdmissionPolicySpec:
  matchConstraints: required
  matchConditions: most=64 unique=name
  auditAnnotations: most=20 unique=key
MutatingAdmissionPolicy: {spec: required}
MutatingAdmissionPolicySpec:
  matchConstraints: required
  matchConditions: most=64 unique=name
  mutations: required
  reinvocationPolicy: required
Mutation: {patchType: required}
ApplyConfiguration: {expression: required worded}
JSONPatch: {expression: required worded}
MutatingAdmissionPolicyBinding: {spec: required}
MutatingAdmissionPolicyBindingSpec: {policyName: required dns-subdomain}
ParamKind: {apiVersion: required, kind: required kind}
Validation: {expression: required worded, reason: "filled is=Unauthorized,Forbidden,Invalid,RequestEntityTooLarge"}
Variable: {name: required identifier, expression: required worded}
AuditAnnotation: {key: required label-value, valueExpression: required worded}
ValidatingAdmissionPolicyBinding: {spec: required}
ValidatingAdmissionPolicyBindingSpec: {policyName: required dns-subdomain, validationActions: required unique}
ParamRef: {name: path-segment, parameterNotFoundAction: "required is=Allow,Deny"}

# Extensions of the API
APIService: {spec: required}
APIServiceSpec:
  group: dns-subdomain
  version: required service-name
  groupPriorityMinimum: required 1..20000
  versionPriority: required 1..1000
apiregistration.v1.ServiceReference: {name: required, namespace: required, port: port}

# Flow control
FlowSchema: {spec: required}
FlowSchemaSpec: {matchingPrecedence: 1..10000, priorityLevelConfiguration: required}
PriorityLevelConfigurationReference: {name: required dns-subdomain}
FlowDistinguisherMethod: {type: "required is=ByUser,ByNamespace"}
PolicyRulesWithSubjects: {subjects: required}
flowcontrol.v1.Subject: {kind: "required is=User,Group,ServiceAccount"}
UserSubject: {name: required}
GroupSubject: {name: required}
ServiceAccountSubject: {name: required, namespace: required dns-label}
ResourcePolicyRule:
  verbs: &verbs required filled star-alone is=*,get,list,create,update,delete,deletecollection,patch,watch,proxy
  apiGroups: required star-alone
  resources: required star-alone
  namespaces: star-alone
NonResourcePolicyRule: {verbs: *verbs, nonResourceURLs: required star-alone url-pattern}
PriorityLevelConfiguration: {spec: required}
PriorityLevelConfigurationSpec: {type: "required is=Limited,Exempt"}
LimitedPriorityLevelConfiguration:
  limitResponse: required
  nominalConcurrencyShares: 0..
  lendablePercent: 0..100
  borrowingLimitPercent: 0..
ExemptPriorityLevelConfiguration: {nominalConcurrencyShares: 0.., lendablePercent: 0..100}
LimitResponse: {type: "required is=Queue,Reject"}
QueuingConfiguration: {queues: 1..10000000, handSize: 1.., queueLengthLimit: 1..}

# Devices
DeviceClassSpec: {selectors: most=32, config: most=32}
DeviceClassConfiguration: {opaque: required}
DeviceSelector: {cel: required}
CELDeviceSelector: {expression: required}
OpaqueDeviceConfiguration: {driver: required driver-name, parameters: required}
DeviceClaim: {requests: most=32 unique=name, constraints: most=32, config: most=32}
DeviceClaimConfiguration: {opaque: required, requests: unique}
DeviceConstraint: {requests: unique}
DeviceRequest: {name: required dns-label, firstAvailable: most=8 unique=name}
ExactDeviceRequest: &request
  deviceClassName: required dns-subdomain
  allocationMode: is=ExactCount,All
  count: 1..
  selectors: most=32
DeviceSubRequest: {<<: *request, name: required dns-label}

LeaseSpec: {leaseDurationSeconds: 1.., leaseTransitions: 0..}
NodeSpec: {podCIDRs: most=2 cidr plain-cidr@StrictIPCIDRValidation}
