import { z } from 'zod';
import { CHANGES } from '../faults/single-fault.js';
import { PRESSURE_NAMES } from '../kubernetes/pressure.js';
import { CALL, CONTROLLER_ID, RECORDED_OPERATOR, REPLY, TOLD } from './call-entries.js';
import { CLAIM, DEVICE_CLASS, DEVICES_UNREAD, SLICE, TAINT_DEVICE_ACTION, TAINT_RULE } from './device-entries.js';
import { entry, flag, LABEL_SELECTOR, number, SPAN, TAINT, text, VENDOR_CLAIMS } from './fields.js';
import { BUDGET, NODE, OBJECT, POD, VOLUME, VOLUME_FREED, WORKLOAD } from './object-entries.js';
import type { PodSelection } from './pod-selection.js';
import { CRASH, END_STATE, TRIAL } from './trial-entries.js';

export type { CallEntry, ReplyEntry } from './call-entries.js';

export const HISTORY_FORMAT = 2;

/** The first entry: all that the judge needs besides what happened. */
const START = entry('start', {
  ...VENDOR_CLAIMS,
  format: number,
  id: text,
  title: text,
  mode: z.enum(['scenario', 'hunt', 'watch', 'explain']),
  cluster: text,
  /** A scenario's first namespace. An action, a call, an event or a `keep-ready` that names none is about this one. */
  namespace: text.optional(),
  kubernetes: text,
  /** By the wall clock, for people. No verdict depends on it. */
  startedAt: text,
  lagBudgetMs: number.positive(),
  timeoutMs: number,
  /** Known issues that the scenario sets out to provoke. */
  provokes: z.array(text),
  replay: text,
  suite: text.optional(),
  repetition: number.optional(),
  /** The least rate at which the controller must evict pods that fall due together. */
  drainPodsPerSecond: number.positive().optional(),
  /** The relay recorded every call of the taint controller about these pods, and every reply. */
  callsRecorded: flag,
  /** These controllers did not evict a test pod before the scenario began. */
  idleControllers: z.array(CONTROLLER_ID).optional(),
  /** Every operator that was at work in the cluster. */
  operators: z.array(RECORDED_OPERATOR).optional(),
  /** The quickest answer of the API server, where it is far away. */
  roundTripMs: number.positive().optional(),
  /** The user's own `--node-monitor-grace-period`. */
  nodeGraceMs: number.positive().optional(),
  /** It is of a user's script, and so its advice is code and not a step. */
  isScript: flag,
  /** It does not show when each pod was ready, as logs do not. So it says nothing of what became of a workload. */
  lacksReadiness: flag,
  /** Only the pods of this name are judged, as `namespace/name`. The others show how busy the controller was. */
  onlyPod: text.optional(),
  /** It is a clean run or a trial of a file, so the rules for trials apply. */
  trial: TRIAL.optional(),
});
export type StartEntry = z.infer<typeof START>;

const NODE_HEALTH = z.enum(['silent', 'not-ready', 'healthy']);
export type NodeHealth = z.infer<typeof NODE_HEALTH>;

function action<const Verb extends string, Fields extends z.ZodRawShape>(verbs: Verb[], fields: Fields) {
  return entry('action', { id: number, verb: z.literal(verbs), ...fields });
}

/** The harness is about to send a write. */
const ACTION = z.discriminatedUnion('verb', [
  action(['taint'], { node: text, add: z.array(TAINT), remove: z.array(TAINT) }),
  entry('action', { id: number, ...TAINT_DEVICE_ACTION.shape }),
  // A write that should make no difference, such as a new annotation.
  action(['touch'], { object: text }),
  action(['cordon', 'uncordon', 'add-node', 'delete-node'], { node: text }),
  // It is answered when the node is empty, or refused when the drain gives up. Its evictions are actions too.
  action(['drain'], { node: text }),
  action(['set-health'], { node: text, health: NODE_HEALTH }),
  // With none, the node is under pressure no longer.
  action(['set-pressure'], { node: text, pressure: z.enum(PRESSURE_NAMES).optional() }),
  action(['create'], { pod: text, namespace: text.optional() }),
  action(['delete', 'tolerate'], { pod: text, uid: text }),
  // One request to the Eviction API.
  action(['evict'], { pod: text, uid: text }),
  action(['crash-loop'], { pod: text, uid: text }),
  action(['finish'], { pod: text, uid: text, exitCode: number }),
  action(['apply', 'update', 'remove'], { object: text, namespace: text.optional() }),
]);
export type ActionEntry = z.infer<typeof ACTION>;
export type Action = Without<ActionEntry, 'type' | 'at' | 'id'>;

/** A further namespace of the scenario. */
const NAMESPACE = entry('namespace', {
  name: text,
  /** As the manifests spell it, if that is another name. */
  written: text.optional(),
});

/** The answer to an action. One with no answer may or may not have happened. */
const ACK = entry('ack', {
  id: number,
  refused: flag,
  /** The HTTP status of a refusal. The Eviction API answers 429 where a disruption budget forbids the eviction. */
  status: number.optional(),
});
export type AckEntry = z.infer<typeof ACK>;

const EVENT = entry('event', {
  /** `Kind/name`. */
  object: text,
  /** Given in a history that was read from logs, and outside a scenario's first namespace. */
  namespace: text.optional(),
  reason: text,
  message: text,
  /** The pod that this object's controller says it has deleted, as `namespace/name`. */
  deletedPod: text.optional(),
});
export type EventEntry = z.infer<typeof EVENT>;

const FAULT_KIND = z.enum(['hold-request', 'hold-reply', 'lose-reply', 'fail', 'hold-watch', 'cut-watch', 'restart']);
export type FaultKind = z.infer<typeof FAULT_KIND>;

/** What a fault is aimed at. A field that is left out means all: a restart has none. */
const FAULT_AIM = z.object({
  /** The program that it disturbs. Without this, that is the controller manager. */
  operator: text.optional(),
  resource: text.optional(),
  /** For rules, it is the device that they select, as `pool/device`. */
  name: text.optional(),
  namespace: text.optional(),
  method: text.optional(),
});
export type FaultAim = z.infer<typeof FAULT_AIM>;

const FAULT = entry('fault', {
  id: number,
  fault: FAULT_KIND,
  state: z.enum(['armed', 'fired', 'ended']),
  /** For people: `DELETE of pod web-0`. */
  target: text,
  /** A later entry knows more: a fault with a name finds its object as it fires. */
  aim: FAULT_AIM,
  /** As `--fault` takes it. */
  name: text.optional(),
  /** The id of the call that it met. */
  call: number.optional(),
  /** Why it was not carried out as its name says. */
  failure: text.optional(),
  /** When a new controller manager had the pods and the nodes. It began to work between this and the end of the restart. */
  listedAt: number.optional(),
});
export type FaultEntry = z.infer<typeof FAULT>;

/** The scenario begins to make the change that a fault's name asks for, or has made it. Its writes are actions. */
const MEANWHILE = entry('meanwhile', {
  /** Of the fault. */
  id: number,
  change: z.enum(CHANGES),
  done: flag,
});
export type MeanwhileEntry = z.infer<typeof MEANWHILE>;

/** From now on, this number of a step file means this node. */
const NODE_NUMBER = entry('node-number', { node: text, number });

/** A restart of the controller manager that the harness did not cause. A later entry with the same id knows more. */
const RESTART = entry('restart', {
  id: number,
  /** What showed it: a new holder of its Lease, its registering the nodes again, its first list of the pods, or its log. */
  sign: z.enum(['lease', 'nodes', 'list', 'log']),
  /** The old one stopped no sooner than this. */
  from: number,
  /** Its last renewal of the Lease, if that was seen. */
  awayFrom: number.optional(),
});
export type RestartEntry = z.infer<typeof RESTART>;

/** From `from` to `at` the harness, its API calls, its watches or an operator were held up, or the controller had a backlog. */
const STALL = entry('stall', {
  from: number,
  source: z.enum(['harness', 'api', 'watch', 'backlog', 'operator']),
  /** In a backlog: how many pods of other people the controller has evicted so far. */
  pods: number.optional(),
});
export type StallEntry = z.infer<typeof STALL>;

/** From `from` on, the history cannot be trusted to be the scenario's own, or whole. */
const DOUBT = entry('doubt', {
  from: number,
  cause: z.enum(['gap', 'outage', 'missed-step', 'interference']),
  reason: text,
});
export type DoubtEntry = z.infer<typeof DOUBT>;

/** The logs do not prove what the history shows of this pod. With no `uid`: they may lack whole pods. */
const UNPROVEN = entry('unproven', {
  uid: text.optional(),
  reason: text,
});
export type UnprovenEntry = z.infer<typeof UNPROVEN>;

/** A disturbance did not meet a workload, only because of where the scheduler had put its pods. */
const MISS = entry('miss', {
  reason: text,
});
export type MissEntry = z.infer<typeof MISS>;

const ASSERTION = entry('assertion', {
  /** The chai assertion's name, such as `evictedAfter`. */
  check: text,
  passed: z.boolean(),
  subject: text,
  expected: text,
  observed: text,
  /** The pod that it is about, and when that pod was to go or to stay. */
  claim: z.object({ uid: text, outcome: z.enum(['evicted', 'stays']), window: SPAN }).optional(),
  /** Of a failed one that waited for pods to be gone: the UIDs of those that were still there. */
  stillThere: z.array(text).optional(),
  /** The time that a failed one gave its state to come true and to stay true. */
  during: SPAN.optional(),
  /** What `subject` and `expected` say, as data. A workload is `Kind/name`. */
  about: z
    .object({ node: text, taint: TAINT, workload: text, namespace: text, field: text, value: number })
    .partial()
    .optional(),
  /** The file and line of its step. */
  place: text.optional(),
});
export type AssertionEntry = z.infer<typeof ASSERTION>;

/** From here to the end, a workload must have this many ready pods. */
const KEEP_READY = entry('keep-ready', {
  /** `Kind/name`. With `selection`, it is only words for people. */
  workload: text,
  namespace: text.optional(),
  selection: z
    .toZod<PodSelection>()(z.object({ selector: LABEL_SELECTOR, pod: text, name: text, namespace: text }).partial())
    .optional(),
  least: number,
  /** The file and line of its step. */
  place: text.optional(),
});
export type KeepReadyEntry = z.infer<typeof KEEP_READY>;

/** A simulated kubelet begins to wait: until a pod is ready, or for its preStop hook. A later `stop` cuts that short. */
const KUBELET = entry('kubelet', {
  uid: text,
  work: z.enum(['start', 'stop']),
  /** How long, at the run's time scale. */
  ms: number,
  /** How long a real kubelet would wait at least. */
  realMs: number,
});
export type KubeletEntry = z.infer<typeof KUBELET>;

/** From `from` to `at` the steps waited for a person. The timeout does not count that. */
const PAUSE = entry('pause', {
  from: number,
});

/** From `from` to `at` the steps waited for a duration that --time-scale had shortened from `realMs`. */
const SHORTENED = entry('shortened', {
  from: number,
  realMs: number,
});
export type ShortenedEntry = z.infer<typeof SHORTENED>;

/** A toleration of this key for `seconds` stands for one of `realSeconds`. A later entry overrules an earlier one. */
const SCALED_TOLERATION = entry('scaled-toleration', {
  /** Empty for any key. */
  key: text,
  seconds: number,
  realSeconds: number,
});
export type ScaledToleration = Omit<z.infer<typeof SCALED_TOLERATION>, 'type' | 'at'>;

/** The last step is done; the harness only watches from here on. */
const SETTLING = entry('settling', {});

/** The harness waits only for the pods that are due by now. A looping workload would keep it waiting for ever. */
const CUTOFF = entry('cutoff', {});

/** A fresh read, not the watch, found these pods there and not being deleted. */
const CONFIRM = entry('confirm', {
  uids: z.array(text),
});
export type ConfirmEntry = z.infer<typeof CONFIRM>;

/** A remark by the script, or a warning from the API server. */
const NOTE = entry('note', {
  text,
  /** It only helps to read this history, and is left out of a summary. */
  isAside: flag,
});

const END = entry('end', {
  outcome: z.enum(['completed', 'error', 'skipped', 'interrupted']),
  reason: text.optional(),
});
export type EndEntry = z.infer<typeof END>;

/** The schema of each type of entry. The types and the check of a stored history both come from here. */
export const ENTRIES = {
  start: START,
  namespace: NAMESPACE,
  node: NODE,
  pod: POD,
  workload: WORKLOAD,
  budget: BUDGET,
  volume: VOLUME,
  'volume-freed': VOLUME_FREED,
  object: OBJECT,
  slice: SLICE,
  'taint-rule': TAINT_RULE,
  claim: CLAIM,
  'device-class': DEVICE_CLASS,
  'devices-unread': DEVICES_UNREAD,
  action: ACTION,
  ack: ACK,
  event: EVENT,
  fault: FAULT,
  meanwhile: MEANWHILE,
  'node-number': NODE_NUMBER,
  call: CALL,
  reply: REPLY,
  told: TOLD,
  restart: RESTART,
  stall: STALL,
  doubt: DOUBT,
  unproven: UNPROVEN,
  miss: MISS,
  assertion: ASSERTION,
  'keep-ready': KEEP_READY,
  kubelet: KUBELET,
  pause: PAUSE,
  shortened: SHORTENED,
  'scaled-toleration': SCALED_TOLERATION,
  settling: SETTLING,
  cutoff: CUTOFF,
  confirm: CONFIRM,
  'end-state': END_STATE,
  crash: CRASH,
  note: NOTE,
  end: END,
};
export type Entry = z.infer<(typeof ENTRIES)[keyof typeof ENTRIES]>;

/** `Omit` for each member of a union. */
export type Without<Union, Field extends string> = Union extends unknown ? Omit<Union, Field> : never;
