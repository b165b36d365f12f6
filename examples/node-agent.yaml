# A taint throws a node agent off its node, and the DaemonSet still reports itself healthy.
# The bug is in the manifest. Remove "# fix: " below, and the file passes.
title: the agent keeps its pod on a tainted node
steps:
  - create:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: { name: agent }
      spec:
        selector: { matchLabels: { app: agent } }
        template:
          metadata: { labels: { app: agent } }
          spec:
            containers: [{ name: agent, image: registry.k8s.io/pause:3.10 }]
            tolerations:
              - { operator: Exists, effect: NoSchedule }
              # fix: - { operator: Exists }
  - run: control # shows that the taint does evict
  - taint: infra=reserved:NoExecute
  - expect: keepsItsPods
    pod: agent
    for: 3s
  - expect: evicted
    pod: control
