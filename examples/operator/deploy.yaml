apiVersion: v1
kind: Namespace
metadata: { name: store-system }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: store-operator, namespace: store-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: store-operator }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch] }
  - { apiGroups: [''], resources: [pods], verbs: [list, watch, delete] }
  - { apiGroups: [apps], resources: [deployments], verbs: [create, update] }
  - { apiGroups: [storage.example.com], resources: [stores], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: store-operator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: store-operator }
subjects: [{ kind: ServiceAccount, name: store-operator, namespace: store-system }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: store-operator, namespace: store-system }
spec:
  selector:
    matchLabels: { app: store-operator }
  template:
    metadata:
      labels: { app: store-operator }
    spec:
      serviceAccountName: store-operator
      containers:
        - name: manager
          image: store-operator:dev
          args: ['--webhook-address=:9443', --certs=/etc/store/certs]
          ports: [{ name: webhook, containerPort: 9443 }]
          volumeMounts: [{ name: certs, mountPath: /etc/store/certs }]
      volumes:
        # On a real cluster, cert-manager makes this Secret.
        - { name: certs, secret: { secretName: store-webhook } }
---
apiVersion: v1
kind: Service
metadata: { name: store-webhook, namespace: store-system }
spec:
  selector: { app: store-operator }
  ports: [{ port: 443, targetPort: webhook }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: store-operator }
webhooks:
  - name: stores.storage.example.com
    clientConfig:
      service: { name: store-webhook, namespace: store-system }
    rules:
      - { apiGroups: [storage.example.com], apiVersions: [v1], resources: [stores], operations: [CREATE, UPDATE] }
    admissionReviewVersions: [v1]
    sideEffects: None
