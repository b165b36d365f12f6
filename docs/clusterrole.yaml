# Written by `npm run docs`. Do not edit.
# The catalogue on real nodes. Your own manifests also need "create" on their kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, list, create, patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
---
# Optional, for "evictest run" and "evictest watch": a change in the scale of a workload is then seen.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest-workloads
rules:
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
---
# With the role above, for --simulated-nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest-simulated-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [nodes/status, pods/status]
    verbs: [patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, patch, delete]
---
# With the two roles for --simulated-nodes, for scenarios that use devices.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest-devices
rules:
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, devicetaintrules, deviceclasses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/status, resourceclaims/binding]
    verbs: [patch]
---
# For "evictest rehearse", by itself. It reads no Secret, and changes nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest-rehearse
rules:
  - apiGroups: [""]
    resources: [nodes, namespaces, pods, replicationcontrollers, services, persistentvolumeclaims, persistentvolumes, resourcequotas, limitranges]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list]
---
# For "evictest watch", by itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest-watch
rules:
  - apiGroups: [""]
    resources: [nodes, pods, events]
    verbs: [list, watch]
---
# Optional, with evictest-watch: "evictest watch" then judges device taints too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest-watch-devices
rules:
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, devicetaintrules, resourceclaims, deviceclasses]
    verbs: [list, watch]
---
# Optional, with evictest-watch: "evictest watch" then sees how long a restart took.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evictest-watch-leader
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
    resourceNames: [kube-controller-manager]
