import { hasUnknownPreStop, probePeriodsMsOf, startTimesOf, whyNeverReady } from '../../input/pod-times.js';
import type { PodEntry } from '../../model/history/object-entries.js';
import { maskedMessage } from '../../support/masking.js';
import type { Pod } from '../objects.js';
import { LACKS_VOLUME_ANNOTATION } from '../marks.js';
import { claimNamesOf, placementOf } from '../placement.js';
import { groupOf } from './device-states.js';

export type PodState = Omit<PodEntry, 'at'>;

export function stateOfPod(pod: Pod): PodState {
  const { metadata, spec, status } = pod;
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const [term] = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const condition = (type: string, holds: 'True' | 'False') =>
    status?.conditions?.find((one) => one.type === type && one.status === holds);
  const unscheduled = spec?.nodeName ? undefined : condition('PodScheduled', 'False');
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  const preStop = containers.some(({ lifecycle }) => lifecycle?.preStop) || undefined;
  const probe = containers.some(({ readinessProbe, startupProbe }) => readinessProbe ?? startupProbe) || undefined;
  const claims = claimNamesOf(pod);
  const { runningMs, readyMs } = startTimesOf(spec);
  const hasGotAsFarAsItCan = status?.phase === 'Running' || (!!spec?.nodeName && runningMs === Infinity);
  const longestStartMs = readyMs + probePeriodsMsOf(spec);
  return {
    type: 'pod',
    uid: metadata.uid,
    pod: metadata.name,
    namespace: metadata.namespace,
    node: spec?.nodeName,
    phase: status?.phase ?? 'Pending',
    ready: (!metadata.deletionTimestamp && !!condition('Ready', 'True')) || undefined,
    tolerations: spec?.tolerations ?? [],
    traits: {
      labels: metadata.labels,
      ...placementOf(spec),
      gracePeriodSeconds: spec?.terminationGracePeriodSeconds,
      preStop,
      unknownPreStop: hasUnknownPreStop(spec) || undefined,
      longestStartMs: longestStartMs > 0 && longestStartMs < Infinity ? longestStartMs : undefined,
      gated: spec?.readinessGates?.length ? true : undefined,
      probe,
      needs: needsOf(pod),
      group: groupOf(pod),
      claims: claims.length > 0 ? claims : undefined,
      lacksVolumeOf: (['node', 'zone'] as const).find((one) => one === metadata.annotations?.[LACKS_VOLUME_ANNOTATION]),
    },
    owner: owner && `${owner.kind}/${owner.name}`,
    ownerUid: owner?.uid,
    pinnedTo: term?.matchFields?.find(({ operator }) => operator === 'In')?.values?.[0],
    unschedulable: unscheduled?.message && ownReasonsIn(unscheduled.message),
    trouble: troubleOf(pod) ?? (hasGotAsFarAsItCan && !condition('Ready', 'True') ? whyNeverReady(spec) : undefined),
    disruption: condition('DisruptionTarget', 'True')?.reason,
    deleting: metadata.deletionTimestamp ? true : undefined,
    finalizers: metadata.deletionTimestamp ? metadata.finalizers : undefined,
  };
}

/** The cluster makes these in every namespace. Before 1.24, that includes a token for each service account. */
const MADE_BY_CLUSTER = /^ConfigMap\/(kube-root-ca|openshift-service-ca)\.crt$|^Secret\/.+-token-[^aeiouy\W]{5}$/;

function needsOf({ spec }: Pod): string[] | undefined {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  const sources = containers.flatMap(({ envFrom }) => envFrom ?? []);
  const values = containers.flatMap(({ env }) => env ?? []).flatMap(({ valueFrom }) => valueFrom ?? []);
  const volumes = spec?.volumes ?? [];
  const projections = volumes.flatMap(({ projected }) => projected?.sources ?? []);
  const required = (kind: string, references: ({ name?: string; optional?: boolean } | undefined)[]) =>
    references.flatMap((reference) => (reference?.name && !reference.optional ? `${kind}/${reference.name}` : []));
  const needs = [
    ...required('Secret', [
      ...sources.map(({ secretRef }) => secretRef),
      ...values.map(({ secretKeyRef }) => secretKeyRef),
      ...volumes.map(({ secret }) => ({ name: secret?.secretName, optional: secret?.optional })),
      ...projections.map(({ secret }) => secret),
    ]),
    ...required('ConfigMap', [
      ...sources.map(({ configMapRef }) => configMapRef),
      ...values.map(({ configMapKeyRef }) => configMapKeyRef),
      ...[...volumes, ...projections].map(({ configMap }) => configMap),
    ]),
  ].filter((object) => !MADE_BY_CLUSTER.test(object));
  return needs.length > 0 ? [...new Set(needs)] : undefined;
}

/** Most of the nodes that these count belong to other scenarios. The model works them out for the pod's own nodes. */
const ABOUT_OTHER_NODES = /taint|node affinity|node selector|were unschedulable|NodeAffinity/;

/** From `0/9 nodes are available: 7 node(s) had untolerated taint(s), 2 Insufficient cpu. preemption: …`. */
function ownReasonsIn(message: string): string | undefined {
  const [reasons = ''] = message
    .replace(/^0\/\d+ nodes are available: /, '')
    .split(/\.(?: +(?:preemption:|no new claims|not found).*)?$/s);
  const own = reasons
    .split(/, (?=\d+ )/)
    .filter((reason) => !ABOUT_OTHER_NODES.test(reason) || /volume/i.test(reason))
    .map((reason) => reason.replace(/^\d+ /, ''));
  return own.join(', ') || undefined;
}

const HOPELESS = /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainerError|CrashLoopBackOff)/;

/** Why the kubelet will not run this pod, if it has said so. */
function troubleOf({ status }: Pod): string | undefined {
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const waiting = statuses.map(({ state }) => state?.waiting).find((state) => HOPELESS.test(state?.reason ?? ''));
  const trouble: { reason?: string; message?: string } | undefined =
    waiting ?? (status?.phase === 'Failed' ? status : undefined);
  return trouble && `${trouble.reason ?? 'Failed'}: ${maskedMessage(trouble.message ?? 'its containers ended')}`;
}
