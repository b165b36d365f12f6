import { untilReady } from '../../../cluster/readiness.js';
import type { AdmissionRequest, WebhookServer } from '../../../cluster/webhooks/webhook-server.js';
import { keyOf } from '../../../history/rehearsal.js';
import { pointedAt } from '../../../install/webhooks.js';
import { NAMESPACES } from '../../../kube/objects.js';
import { hasEnded } from '../../../model/history/lives.js';
import type { Timeline } from '../../../model/history/timeline.js';
import type { ScenarioRuntime } from '../../../script/runtime/runtime.js';
import { following } from '../../../support/signals.js';
import type { Member, Seat } from '../copy/copy.js';

const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
const LOAD_SECONDS = 40;
const MET = ['pods', 'deployments', 'replicasets', 'statefulsets', 'poddisruptionbudgets', 'endpoints'];
/** The API server then does not work out who owns which field at each write, which nothing here needs. */
const UNTRACKED = { op: 'add', path: '/metadata/managedFields', value: [] };

/**
 * While `work` runs, the first pods that the real controllers make go to their seats, past the scheduler. `nodeFor`
 * gives the name that a node of the copy has here.
 */
export async function withSeats(
  runtime: ScenarioRuntime,
  server: WebhookServer,
  members: readonly Member[],
  nodeFor: (name: string) => string | undefined,
  work: () => Promise<void>,
): Promise<void> {
  const { api, signal, namespace, confinement, timeline } = runtime;
  const free = new Map<string, string[]>();
  for (const member of members.filter(({ kind }) => kind !== 'DaemonSet'))
    for (const { node, pod } of member.seats) {
      const key = keyOf(pod ? { ...member, kind: 'Pod', name: pod } : member);
      free.set(key, [...(free.get(key) ?? []), node]);
    }
  if (free.size === 0) return work();

  let wasCalled = false;
  const gate = (request: AdmissionRequest) => {
    wasCalled = true;
    const keys = request.kind.kind === 'Pod' ? keysOf(request, timeline) : [];
    const value = nodeFor(keys.flatMap((key) => free.get(key)?.shift() ?? [])[0] ?? '');
    return Promise.resolve([UNTRACKED, ...(value ? [{ op: 'add', path: '/spec/nodeName', value }] : [])]);
  };
  const serving = following(signal);
  const webhook = {
    name: 'seats.evictest.invalid',
    rules: [{ apiGroups: ['', 'apps', 'policy'], apiVersions: ['v1'], operations: ['CREATE'], resources: MET }],
    namespaceSelector: confinement.namespaceSelectorFor(),
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const configuration = {
    metadata: { name: namespace },
    webhooks: [pointedAt(webhook, await server.serve(gate, serving.signal))],
  };
  try {
    await api.create(CONFIGURATIONS, configuration, { signal });
    // The API server loads it a moment later, and only a call shows that it has.
    const ask = async () => {
      const probe = { metadata: { name: 'probe' } };
      await api.create(`${NAMESPACES}/${namespace}/endpoints`, probe, {
        query: { dryRun: 'All' },
        signal,
        untimed: true,
      });
      if (!wasCalled) throw new Error('the API server has not loaded it');
    };
    await untilReady('The webhook that places the first pods', LOAD_SECONDS, signal, ask, 20);
    await work();
  } finally {
    serving.abort();
    if (!signal.aborted) await api.delete(`${CONFIGURATIONS}/${namespace}`);
  }
}

/** The pod itself, and the workloads that it may belong to. At most one of them has seats. */
function keysOf({ namespace: here = '', object }: AdmissionRequest, { namespaces }: Timeline): string[] {
  const [name = '', owner] = [object?.metadata?.name, object?.metadata?.ownerReferences?.[0]];
  const [namespace, maker] = [
    namespaces.written(here),
    { ReplicaSet: 'Deployment', Job: 'CronJob' }[owner?.kind ?? ''],
  ];
  const ofMaker = owner?.name.replace(/-(first-run|[^-]+)$/, '');
  const names = [
    { kind: 'Pod', name },
    { kind: owner?.kind ?? '', name: owner?.name ?? '' },
    { kind: maker ?? '', name: ofMaker ?? '' },
  ];
  return names.map((one) => keyOf({ namespace, ...one }));
}

/** Where a workload's pods are now. `nameOf` gives the name that a node has in the copy. */
export function seatsIn(
  { workloads }: Timeline,
  member: Member,
  namespace: string,
  nameOf: (node: string) => string,
): Seat[] {
  const { kind, name } = member;
  const pods =
    kind === 'Pod' ? workloads.named(`Pod/${name}`, namespace)?.pods : workloads.podsOf(`${kind}/${name}`, namespace);
  return (pods ?? []).flatMap((pod) => {
    if (!pod.node || pod.deletedAt !== undefined || pod.phase === 'Failed') return [];
    const isUnready = !pod.ready && !hasEnded(pod);
    return {
      node: nameOf(pod.node.name),
      pod: kind === 'StatefulSet' || kind === 'Pod' ? pod.name : undefined,
      isUnready,
    };
  });
}
