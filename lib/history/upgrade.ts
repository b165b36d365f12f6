import { z } from 'zod';
import { idOfOperator } from '../model/history/callers.js';
import {
  type AssertionEntry,
  ENTRIES,
  type Entry,
  type FaultAim,
  HISTORY_FORMAT,
  type StartEntry,
} from '../model/history/entry.js';
import { flag, text } from '../model/history/fields.js';
import { isPassive } from '../model/history/modes.js';
import { listOf, REMARK, type Remark } from '../model/judgement.js';
import { parseTaint } from '../model/kubernetes/taint.js';
import { topicOfNote } from '../model/remarks.js';
import { DRAIN_PODS_PER_SECOND } from '../model/rules/deadlines/backlog.js';
import { causeOf, type HuntFinding, RESULT, type Result, type RunResults } from './results.js';

// All that files of earlier releases need is here. The first release wrote some facts only as sentences, or not at all.

/** These scenarios of its catalogue may make no pod. They end well only if their assertions held, which went unrecorded. */
const ONLY_PLAIN_ASSERTIONS = ['default-tolerations', 'default-seconds-flags', 'default-tolerations-off'];

/** The entries of format 1, where they differ from today's. */
export const FORMAT_1_ENTRIES = {
  ...ENTRIES,
  start: ENTRIES.start.extend({
    workloadsRecorded: flag,
    idleControllers: z.array(z.enum(['node', 'device'])).optional(),
  }),
  call: ENTRIES.call
    .omit({ by: true })
    .extend({ byTaintController: z.boolean(), byDeviceController: flag, operator: text.optional() }),
  fault: ENTRIES.fault.partial({ aim: true }),
};
export type Format1Entry = z.infer<(typeof FORMAT_1_ENTRIES)[keyof typeof FORMAT_1_ENTRIES]>;

/** A history of format 1 as one of today's. The stored entries are not changed. */
export function upgradeHistory(stored: readonly Format1Entry[]): Entry[] {
  const entries = stored.map(upgradeEntry);
  const [start, end] = [stored[0], stored.at(-1)];
  if (start?.type !== 'start') return entries;
  if (!isPassive(start)) addNamespaceAndOwners(entries);

  const isFromFirstRelease = start.drainPodsPerSecond === undefined;
  const held = end?.type === 'end' && end.outcome === 'completed' && !entries.some(({ type }) => type === 'assertion');
  if (isFromFirstRelease && held && ONLY_PLAIN_ASSERTIONS.includes(start.id)) {
    const words = { subject: '', expected: "the script's assertions to hold", observed: 'they did' };
    entries.splice(-1, 0, { type: 'assertion', at: end.at, check: 'expect', passed: true, ...words });
  }
  return entries;
}

function upgradeEntry(entry: Format1Entry): Entry {
  switch (entry.type) {
    case 'start': {
      const { workloadsRecorded, idleControllers, ...start } = entry;
      if (start.cluster !== 'embedded') start.drainPodsPerSecond ??= DRAIN_PODS_PER_SECOND.throttled;
      return {
        ...start,
        format: HISTORY_FORMAT,
        ...(!workloadsRecorded && { lacksReadiness: true }),
        ...(idleControllers && { idleControllers: idleControllers.map((kind) => `${kind}-taint-controller` as const) }),
      };
    }
    case 'call': {
      const { operator, byTaintController, byDeviceController, ...call } = entry;
      if (operator) return { ...call, by: idOfOperator(operator) };
      if (byTaintController) return { ...call, by: 'node-taint-controller' };
      return { ...call, by: byDeviceController ? 'device-taint-controller' : 'controller-manager' };
    }
    case 'fault':
      return { ...entry, aim: entry.aim ?? aimIn(entry.target) };
    case 'assertion':
      return { ...entry, about: entry.about ?? aboutIn(entry) };
    default:
      return entry;
  }
}

/**
 * A scenario had one namespace, and no object had a UID. Owners are then guessed from names, which must not be done
 * for what the scenario created itself. So each such ReplicaSet, Job and ReplicationController gets an entry.
 */
function addNamespaceAndOwners(entries: Entry[]): void {
  const [start] = entries as [StartEntry];
  const first = entries.find(({ type }) => ['pod', 'workload', 'budget', 'claim'].includes(type));
  const namespace = first && 'namespace' in first ? first.namespace : undefined;
  if (namespace !== undefined) start.namespace = namespace;
  const created = new Set<string | undefined>();
  for (const [index, entry] of entries.entries()) {
    if (entry.type === 'pod' && created.has(entry.owner)) entries[index] = { ...entry, ownerUid: entry.owner };
    if (entry.type !== 'action' || entry.verb !== 'apply' || created.has(entry.object)) continue;
    const [, kind, name] = /^(ReplicaSet|Job|ReplicationController)\/(.+)$/.exec(entry.object) ?? [];
    if (!kind || !name) continue;
    created.add(entry.object);
    const group = { ReplicaSet: 'apps', Job: 'batch' }[kind] ?? '';
    entries.splice(index + 1, 0, { type: 'object', at: entry.at, uid: entry.object, group, kind, namespace, name });
  }
}

/** `DELETE of pod web-0`, `the watch on node n1`, `the watch on pods` or `the controller manager`. */
function aimIn(target: string): FaultAim {
  const [, method, noun, name] = /^(?:([A-Z]+) of|the watch on) (pod|node)(?:s| (\S+))$/.exec(target) ?? [];
  return noun ? { resource: noun === 'pod' ? 'pods' : 'nodes', ...(name && { name }), ...(method && { method }) } : {};
}

function aboutIn({ subject, expected }: AssertionEntry): AssertionEntry['about'] {
  const [, node] = /^node (\S+)$/.exec(subject) ?? [];
  const [, kind, name = ''] = /^([A-Z]\w*) (\S+)$/.exec(subject) ?? [];
  const [, taint] = /^to (?:have|keep) (\S+:\w+)/.exec(expected) ?? [];
  const [, field, value] = /^to report (\S+) (-?\d+)$/.exec(expected) ?? [];
  return {
    ...(node && { node }),
    ...(kind && { workload: `${kind}/${name}` }),
    ...(taint && { taint: parseTaint(taint) }),
    ...(field && { field, value: Number(value) }),
  };
}

/** A result as any release has stored it. Its remarks are plain texts, and their topics are a list beside them. */
export const STORED_RESULT = RESULT.partial({ mode: true, checks: true, checked: true }).extend({
  remarks: listOf(text),
  remarkTopics: REMARK.omit({ text: true }).array().optional(),
});

export function upgradeResult({ remarkTopics, ...result }: z.infer<typeof STORED_RESULT>): Result {
  const { suite, checks, checked } = result;
  return {
    ...result,
    // Before a result said what made it, each command but `run` gave its results a suite of the command's name.
    mode: result.mode ?? (suite === 'hunt' || suite === 'watch' || suite === 'explain' ? suite : 'scenario'),
    checks: checks ?? RESULT.shape.checks.parse({}),
    checked: checked ?? RESULT.shape.checked.parse({}),
    ...(!(checks && checked) && { isUncounted: true }),
    violations: result.violations.map((one) => ({ ...one, observed: one.observed || one.message })),
    remarks: result.remarks.map((text, index) => ({ ...(remarkTopics ? remarkTopics[index] : topicIn(text)), text })),
  };
}

/**
 * A hunt listed neither its findings nor its sources. Each of its results named the steps of its first cause, by a path
 * in the run's folder.
 */
export function upgradeHunt(run: Pick<RunResults, 'command' | 'sources' | 'findings' | 'results'>) {
  const keyOf = ({ cause, kubernetes }: HuntFinding) => `${cause} ${kubernetes}`;
  const listed = new Set(run.findings?.map(keyOf));
  const added: HuntFinding[] = [];
  for (const { mode, steps, violations, kubernetes } of run.results) {
    const first = violations.find(({ knownIssue }) => !knownIssue) ?? violations[0];
    if (mode !== 'hunt' || !steps || !first) continue;
    const finding = { cause: causeOf(first), kubernetes, steps };
    if (!listed.has(keyOf(finding))) added.push(finding);
    listed.add(keyOf(finding));
  }
  return {
    ...(added.length > 0 && { findings: [...(run.findings ?? []), ...added] }),
    ...(run.command === 'hunt' && !run.sources && { replaysFromItsFolder: true as const }),
  };
}

/** Remarks that differ only in UIDs and figures have one topic. */
function topicIn(remark: string): Omit<Remark, 'text'> {
  if (remark.startsWith('The same goes for')) return {};
  return topicOfNote(remark.replace(/\(\w{4}…\)|(?<=^"Cancelling deletion" for )\S+/g, ''));
}
