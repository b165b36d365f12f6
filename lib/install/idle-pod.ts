import type { KubeObject } from '../input/objects.js';
import type { PodSpec } from '../input/pod-spec.js';
import { TOLERATION_FIELDS } from '../input/tolerations.js';
import { parseToleration, type Toleration } from '../model/kubernetes/toleration.js';
import { refuseUnknown } from '../input/unknown-options.js';

export interface PodDefaults {
  image: string;
  /** The user chose the image, so it replaces those in their manifests too. */
  imageIsForced: boolean;
  /** Only for an image that would otherwise run as root. OpenShift refuses a pod that picks its own. */
  runAsUser?: number;
}

/** `'key=value:NoExecute for 8s'`, or a toleration as in a manifest. */
export type TolerationSpec = string | Toleration;

export function readTolerations(specs: TolerationSpec | readonly TolerationSpec[] = []): Toleration[] {
  return [specs].flat().map((spec) => {
    if (typeof spec === 'string') return parseToleration(spec);
    refuseUnknown('A toleration', spec, TOLERATION_FIELDS);
    return spec;
  });
}

/** Passes the restricted Pod Security level, and leaves the user id to the cluster. */
export function plainPodSpec(
  { image, runAsUser }: PodDefaults,
  tolerations: Toleration[],
  { gracePeriodSeconds = 1, preStopSeconds }: { gracePeriodSeconds?: number; preStopSeconds?: number } = {},
): PodSpec {
  return {
    containers: [
      {
        name: 'main',
        image,
        imagePullPolicy: 'IfNotPresent',
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        ...(preStopSeconds !== undefined && { lifecycle: { preStop: { sleep: { seconds: preStopSeconds } } } }),
      },
    ],
    securityContext: { runAsNonRoot: true, runAsUser, seccompProfile: { type: 'RuntimeDefault' } },
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: gracePeriodSeconds,
    tolerations,
  };
}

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
