import { inWords } from '../../../support/duration.js';
import { groupBy } from '../../../support/group-by.js';
import { inUtc } from '../../../support/moments.js';
import { isByControllerManager, kubeletOf } from '../actors.js';
import { writesSpec } from '../history/observations.js';
import type { AuditedRequest } from '../input/records.js';
import { succeeded } from '../input/requests.js';
import type { Act, PodAct, Statement } from './statement.js';

/** One time that the steps were carried out. */
export interface Run {
  namespace: string;
  /** The name of each node of the steps, by its number. A node that no step writes to may have none. */
  nodes: Map<number, string>;
  writes: Map<Act, AuditedRequest>;
}

/** Someone who follows a report's steps by hand does not keep its waits exactly. */
const LEAST_PART_OF_WAIT = 0.8;

class Mismatch extends Error {}

export const isOf = (act: PodAct, { name = '' }: { name?: string }) =>
  act.verb === 'create-workload' ? name.startsWith(`${act.name}-`) : name === act.name;
const isPodAct = (act: Act) => 'name' in act;
const isByHand = (request: AuditedRequest) => request.fieldManager === 'kubectl-taint';

/** Finds each run of the steps in a log. `mismatches` says where one that began did not go on as the steps say. */
export function pairUp(
  statement: Statement,
  requests: AuditedRequest[],
  { namespace, slackMs }: { namespace?: string; slackMs: number },
): { runs: Run[]; mismatches: string[] } {
  const writes = requests.filter((request) => succeeded(request) && request.name && request.verb !== 'get');
  const ofPods = groupBy(
    writes.filter(({ resource }) => resource === 'pods'),
    (write) => write.namespace ?? '',
  );
  const ofNodes = groupBy(
    writes.filter((write) => write.resource === 'nodes' && writesSpec(write)),
    ({ name = '' }) => name,
  );
  const first = statement.acts.find(isPodAct) as Act & PodAct;
  const [runs, mismatches, taken] = [[] as Run[], [] as string[], new Set<AuditedRequest>()];

  for (const [name, pods] of ofPods) {
    if (namespace !== undefined && name !== namespace) continue;
    const starts = pods.filter((write) => matches(first, write)).slice(0, first.verb === 'create' ? undefined : 1);
    for (const start of starts) {
      if (taken.has(start)) continue;
      try {
        const run = runFrom(statement, start, { pods: pods.slice(pods.indexOf(start)), ofNodes, slackMs });
        for (const write of run.writes.values()) taken.add(write);
        runs.push(run);
      } catch (error) {
        if (!(error instanceof Mismatch)) throw error;
        mismatches.push(`the steps do not pair up with the writes in namespace ${name}. ${error.message}`);
      }
    }
  }
  if (runs.length + mismatches.length === 0)
    mismatches.push(`the steps do not pair up with the log. ${first.place}: ${missing(first)}.`);
  return { runs, mismatches };
}

function matches(act: PodAct, write: AuditedRequest): boolean {
  if (!isOf(act, write)) return false;
  if (act.verb === 'tolerate') return writesSpec(write) && !isByControllerManager(write);
  return write.verb === 'create' && write.subresource === (act.verb === 'create' ? undefined : 'binding');
}

function missing(act: PodAct): string {
  const what = { create: 'creation of pod', tolerate: 'edit of pod', 'create-workload': 'binding of a pod of' };
  return `the log has no ${what[act.verb]} ${act.name} for this step`;
}

interface Log {
  /** The writes of the namespace's pods, from the run's first. */
  pods: AuditedRequest[];
  ofNodes: Map<string, AuditedRequest[]>;
  slackMs: number;
}

function runFrom({ acts, nodes: all }: Statement, start: AuditedRequest, log: Log): Run {
  const { namespace = '' } = start;
  let writes = new Map<Act, AuditedRequest>();
  const kubelets = new Map<number, string>();
  for (const act of acts.filter(isPodAct)) {
    const taken = new Set(writes.values());
    const write = log.pods.find((one) => matches(act, one) && !taken.has(one));
    if (!write) throw new Mismatch(`${act.place}: ${missing(act)}.`);
    writes.set(act, write);
    const later = log.pods.filter((one) => isOf(act, one) && one.at > write.at);
    const next = later.findIndex(({ verb, subresource }) => verb === 'create' && !subresource);
    const kubelet = later
      .slice(0, next < 0 ? undefined : next)
      .map(kubeletOf)
      .find(Boolean);
    const number = act.node ?? (all.length === 1 && act.verb === 'create' ? 1 : undefined);
    if (kubelet && number && !kubelets.has(number)) kubelets.set(number, kubelet);
  }
  checkTimes(acts, writes, log.slackMs);

  const nodes = new Map(kubelets);
  for (let number = 1; number <= all.length; number += 1) {
    const own = acts.filter((act) => !isPodAct(act) && act.node === number);
    // The embedded cluster names a scenario's nodes after its namespace.
    const simulated = [...log.ofNodes.keys()].find((name) => name === `${namespace}-node-${number}`);
    const known = kubelets.get(number) ?? simulated;
    if (known) nodes.set(number, known);
    if (!own[0]) continue;
    const names = known ? [known] : [...log.ofNodes.keys()].filter((name) => ![...nodes.values()].includes(name));
    const failures: Mismatch[] = [];
    const fitting = names.flatMap((name) => {
      try {
        const paired = new Map([...writes, ...nodeWritesOf(name, own, acts, start, log)]);
        checkTimes(acts, paired, log.slackMs);
        return { name, paired };
      } catch (error) {
        if (!(error instanceof Mismatch)) throw error;
        failures.push(error);
        return [];
      }
    });
    const [only, other] = fitting;
    if (!only)
      throw (
        (failures.length === 1 && failures[0]) ||
        new Mismatch(`${own[0].place}: no node was written to as the steps say of node ${number}.`)
      );
    if (other)
      throw new Mismatch(
        `${own[0].place}: node ${number} could be ${only.name} or ${other.name}, as no kubelet in the log says where the pods ran.`,
      );
    nodes.set(number, only.name);
    writes = only.paired;
  }
  return { namespace, nodes, writes };
}

/** The writes of a node that may be steps: those of `kubectl taint` if there are any, or else those of people. */
export function possibleSteps(writes: AuditedRequest[], { user }: AuditedRequest): AuditedRequest[] {
  if (writes.some(isByHand)) return writes.filter(isByHand);
  return writes.filter((write) => write.user === user || !/^system:(?!admin$)/.test(write.user));
}

function nodeWritesOf(name: string, own: Act[], acts: Act[], start: AuditedRequest, log: Log): [Act, AuditedRequest][] {
  const writes = possibleSteps(log.ofNodes.get(name) ?? [], start);
  const wanted = writes.some(isByHand) ? own.filter(({ verb }) => verb === 'taint') : own;
  const early = wanted.filter((act) => acts.indexOf(act) < acts.findIndex(isPodAct)).length;
  const first = writes.filter(({ at }) => at < start.at).length - early;
  return wanted.map((act, index) => {
    const write = writes[first + index];
    if (write) return [act, write];
    const last = writes.at(-1);
    const detail = first + index >= 0 && last ? `. The last one is at ${inUtc(last.at)}, by ${last.user}` : '';
    throw new Mismatch(`${act.place}: the log has no write of node ${name} for this step${detail}.`);
  });
}

function checkTimes(acts: Act[], writes: Map<Act, AuditedRequest>, slackMs: number): void {
  let [previous, waitMs]: [Act | undefined, number] = [undefined, 0];
  for (const act of acts) {
    waitMs += act.waitMs;
    const [write, earlier] = [writes.get(act), previous && writes.get(previous)];
    if (!write) continue;
    const tookMs = write.at - (earlier?.at ?? -Infinity);
    if (previous?.place !== act.place && tookMs < waitMs * LEAST_PART_OF_WAIT - slackMs) {
      const how = tookMs < 0 ? `${inWords(-tookMs)} before` : `only ${inWords(tookMs)} after`;
      const wait = waitMs > 0 ? ` The steps wait for ${inWords(waitMs)} between them.` : '';
      throw new Mismatch(
        `${act.place}: the write for this step, at ${inUtc(write.at)}, came ${how} that of the step before.${wait}`,
      );
    }
    [previous, waitMs] = [act, 0];
  }
}
