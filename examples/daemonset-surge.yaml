# A DaemonSet's rollout sticks, with one new pod Pending for a node that it no longer tolerates.
# The bug is in Kubernetes before 1.29, except in late patch releases:
#   evictest run daemonset-surge.yaml --kubernetes 1.25.3,1.34.3
title: a surging DaemonSet leaves the nodes that it no longer tolerates
needs: { minVersion: '1.22' }
nodes:
  - { count: 3, labels: { pool: control-plane }, taints: ['role=control-plane:NoSchedule'] }
  - { count: 3, labels: { pool: worker } }
steps:
  - create:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: { name: dns }
      spec:
        selector: { matchLabels: { app: dns } }
        updateStrategy: { rollingUpdate: { maxSurge: 10%, maxUnavailable: 0 } }
        template:
          metadata: { labels: { app: dns } }
          spec:
            containers: [{ name: dns, image: registry.k8s.io/pause:3.10 }]
            tolerations: [{ key: role, operator: Exists, effect: NoSchedule }]
  - rollOut: dns
    tolerates: my-dns-test=abc:NoExecute for 3600s
  - expect: nothingPending
  - expect: runsOn
    node: pool=worker
