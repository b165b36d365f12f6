import type { KubeObject } from '../input/objects.js';
import type { PodSpec } from '../input/pod-spec.js';

export type WorkloadKind = 'Deployment' | 'DaemonSet' | 'StatefulSet' | 'Job';

/** The smallest workload of a kind. Its pods have the label `app: <name>`. */
export function workloadManifest(
  kind: WorkloadKind,
  name: string,
  podSpec: PodSpec,
  replicas: number,
  extra: object = {},
): KubeObject {
  const labels = { app: name };
  const selector = { matchLabels: labels };
  const particular = {
    Deployment: { selector, replicas },
    DaemonSet: { selector },
    StatefulSet: { selector, replicas, serviceName: name },
    Job: { parallelism: replicas },
  }[kind];
  const template = { metadata: { labels }, spec: kind === 'Job' ? { ...podSpec, restartPolicy: 'Never' } : podSpec };
  return {
    apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name },
    spec: { ...particular, ...extra, template },
  };
}
