import type { Taint } from '../../../model/kubernetes/taint.js';
import { isByNodeController, kubeletOf } from '../actors.js';
import { writesSpec } from '../history/observations.js';
import type { AuditedRequest, Evidence, NodeRecord, PodRecord } from '../input/records.js';
import { isOf, possibleSteps, type Run } from './pairing.js';
import type { PodAct, Statement } from './statement.js';

/** The node controller answers a cordon with a NoSchedule taint within this time. */
const CORDON_MS = 5000;

/** The evidence about the pods and nodes of these runs, with the bodies that the steps say the writes had. */
export function withSteps(evidence: Evidence, statement: Statement, runs: Run[]): Evidence {
  const podActs = statement.acts.filter((act) => 'name' in act);
  const isTheirs = (namespace?: string, name?: string) =>
    runs.some((run) => run.namespace === namespace) && podActs.some((act) => isOf(act, { name }));
  const nodes = new Set(runs.flatMap((run) => [...run.nodes.values()]));
  const stated = new Map<AuditedRequest, Partial<AuditedRequest>>();
  const beginnings: AuditedRequest[] = [];
  const open = new Set<AuditedRequest>();

  for (const run of runs) {
    const writes = [...run.writes.values()].sort((a, b) => a.at - b.at);
    const [first] = writes as [AuditedRequest];
    for (const [act, write] of run.writes) {
      if (!('name' in act)) stated.set(write, { node: nodeRecord(write.name ?? '', act.taints) });
      else
        for (const one of act.verb === 'create-workload' ? bindingsOf(act, run, evidence) : [write])
          stated.set(one, { pod: podRecord(act, one, nodeOf(act, one, run, statement, evidence)) });
    }
    const cordons = [...run.writes].flatMap(([{ verb }, { at }]) => (verb === 'cordon' ? at : []));
    for (const [number, name] of run.nodes) {
      const at = first.at - 1;
      const node = nodeRecord(name, statement.nodes[number - 1] ?? []);
      beginnings.push({
        source: first.source,
        at,
        answeredAt: at,
        verb: 'create',
        resource: 'nodes',
        name,
        user: '',
        status: 201,
        node,
      });
      // Other writes are taken to have left the taints alone. These may not have, so the node is unknown after them.
      const later = evidence.requests.filter(
        (one) => one.resource === 'nodes' && one.name === name && one.at > at && writesSpec(one),
      );
      const isAnswer = (write: AuditedRequest) =>
        cordons.some((cordon) => write.at > cordon && write.at < cordon + CORDON_MS);
      for (const write of [
        ...possibleSteps(later, first),
        ...later.filter((one) => isByNodeController(one) && !isAnswer(one)),
      ])
        open.add(write);
    }
  }

  const isKept = (request: AuditedRequest) => {
    const { resource, namespace, name, verb } = request;
    if (resource === 'pods') return name === undefined || isTheirs(namespace, name);
    return (
      resource !== 'nodes' || stated.has(request) || open.has(request) || (verb === 'delete' && nodes.has(name ?? ''))
    );
  };
  const requests = evidence.requests.filter(isKept).map((request) => ({ ...request, ...stated.get(request) }));
  return {
    ...evidence,
    requests: [...beginnings, ...requests].sort((a, b) => a.at - b.at),
    nodes: evidence.nodes.filter(({ state }) => nodes.has(state.node)),
    pods: evidence.pods.filter(({ state }) => isTheirs(state.namespace, state.pod)),
    events: evidence.events.filter(({ namespace, object }) => isTheirs(namespace, object.replace('Pod/', ''))),
  };
}

/** A pod with a generated name has no name in the log until it is bound. */
function bindingsOf(act: PodAct, { namespace }: Run, { requests }: Evidence): AuditedRequest[] {
  return requests.filter((one) => one.namespace === namespace && one.subresource === 'binding' && isOf(act, one));
}

function nodeOf(act: PodAct, write: AuditedRequest, run: Run, { nodes }: Statement, { requests }: Evidence) {
  if (act.node) return run.nodes.get(act.node) ?? `node-${act.node}`;
  const isAboutIt = ({ namespace, name, at }: AuditedRequest) =>
    namespace === write.namespace && name === write.name && at > write.at;
  return requests.filter(isAboutIt).map(kubeletOf).find(Boolean) ?? (nodes.length === 1 ? run.nodes.get(1) : undefined);
}

function nodeRecord(node: string, taints: Taint[]): NodeRecord {
  return { state: { type: 'node', node, taints, ready: 'True' }, taintTimes: [] };
}

function podRecord({ tolerations, gracePeriodSeconds }: PodAct, write: AuditedRequest, node?: string): PodRecord {
  const { namespace = '', name: pod = '', at: createdAt } = write;
  const traits = { gracePeriodSeconds };
  return { state: { type: 'pod', uid: '', namespace, pod, node, phase: 'Running', tolerations, traits }, createdAt };
}
