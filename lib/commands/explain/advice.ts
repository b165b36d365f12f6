// The way to the evidence that is missing.

export const GET_DUMP = 'Add a dump: kubectl get nodes,pods --all-namespaces -o json > dump.json';

export const GET_AUDIT_LOG =
  'Add the audit log of every API server. On OpenShift: oc adm must-gather -- /usr/bin/gather_audit_logs. For other clusters, see docs/incident.md';

export const GET_EARLIER_LOG = 'Add the older audit logs of every API server';

export const GET_BODIES =
  'Say what was done with --steps FILE, or log the writes of nodes and pods at the level RequestResponse';

export const GET_DEVICE_BODIES = 'Log the writes of pods and of the group resource.k8s.io at the level RequestResponse';
