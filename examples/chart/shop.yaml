# Three workloads for "evictest rehearse". Only web stays up in all of its trials.
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 3
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: main, image: registry.k8s.io/pause:3.10 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { maxUnavailable: 1, selector: { matchLabels: { app: web } } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: cart }
spec:
  replicas: 2
  selector: { matchLabels: { app: cart } }
  template:
    metadata: { labels: { app: cart } }
    spec:
      containers: [{ name: main, image: registry.k8s.io/pause:3.10 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: cart }
spec: { minAvailable: 2, selector: { matchLabels: { app: cart } } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: sessions }
spec:
  selector: { matchLabels: { app: sessions } }
  template:
    metadata: { labels: { app: sessions } }
    spec:
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          readinessProbe: { tcpSocket: { port: 6379 }, initialDelaySeconds: 30 }
