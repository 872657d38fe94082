apiVersion: v1
kind: ConfigMap
metadata: {name: zone, namespace: shop}
data: {zone: "in-${zone}"}
