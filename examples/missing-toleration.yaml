# A storage operator passes a toleration on to all its workloads but one. Nothing shows until that pod is recreated.
# The bug is in the manifest. Remove "# fix: " below, and the file passes.
title: every storage pod runs again on a tainted node
steps:
  - create:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: { name: store }
      spec:
        selector: { matchLabels: { app: store } }
        serviceName: store
        template:
          metadata: { labels: { app: store } }
          spec:
            containers: [{ name: store, image: registry.k8s.io/pause:3.10 }]
            tolerations: [{ key: xyz, value: 'true', effect: NoSchedule }]
  - create:
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: provider }
      spec:
        selector: { matchLabels: { app: provider } }
        template:
          metadata: { labels: { app: provider } }
          spec:
            containers: [{ name: provider, image: registry.k8s.io/pause:3.10 }]
            # fix: tolerations: [{ key: xyz, value: 'true', effect: NoSchedule }]
  - taint: xyz=true:NoSchedule
  - recreate: store
  - recreate: provider
  - expect: ready
  - expect: tolerates
    taints: xyz=true:NoSchedule
