import fc from 'fast-check';
import { nameOfFault, parsePoint } from '#lib/model/faults/single-fault.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { cleanOutcomeOf } from '#lib/model/rules/trials/clean-outcome.js';
import { watchedUntil } from '#lib/model/rules/trials/rule.js';

// A small cluster and an operator on a simulated clock. The file taints a node. The operator then gives that node a
// taint of its own and, after a time, deletes its pods. A StatefulSet makes them again.

const [TRIGGER, OWN, OTHER] = ['failed', 'fenced', 'evictest/other'].map((key) => ({ key, effect: 'NoSchedule' }));
const BY = 'operator/model';
const KINDS = {
  refuse: 'fail',
  hold: 'hold-request',
  'hold-reply': 'hold-reply',
  'lose-reply': 'lose-reply',
  'restart-after': 'restart',
  'hold-event': 'hold-watch',
  'miss-event': 'cut-watch',
};

/** The ways in which a right operator can be written, and the file around it. */
export const styles = fc.record({
  timerMs: fc.constantFrom(0, 700, 3000, 6000),
  retryMs: fc.constantFrom(50, 1000, 5000, 10_000),
  pods: fc.integer({ min: 1, max: 3 }),
  latencyMs: fc.integer({ min: 1, max: 150 }),
  hasHeartbeat: fc.boolean(),
  /** The file takes its taint back after so long, with no expectation in between. */
  untaintsAfterMs: fc.option(fc.constantFrom(1500, 4500, 12_000), { freq: 2 }),
});

const WRITES = ['patch nodes/node-1', 'patch nodes/node-1#2', 'delete pods/db-0', 'delete pods/db-1'];
const EVENTS = ['tainted nodes/node-1', 'untainted nodes/node-1', 'deleted pods/db-0', 'added pods/db-0#2'];

export const faults = fc
  .record({
    at: fc.oneof(
      fc.tuple(
        fc.constantFrom('refuse', 'hold', 'hold-reply', 'lose-reply', 'restart-after'),
        fc.constantFrom(...WRITES),
      ),
      fc.tuple(fc.constantFrom('hold-event', 'miss-event', 'restart-after'), fc.constantFrom(...EVENTS)),
    ),
    change: fc.constantFrom(undefined, undefined, 'undo', 'undo', 'replace', 'move', 'taint'),
    when: fc.constantFrom('during', 'after'),
    ms: fc.constantFrom(1000, 3000, 5000),
  })
  .map(({ at: [kind, point], change, when, ms }) => ({ kind, point, ms, meanwhile: change && { change, when } }))
  .filter(({ point, meanwhile }) => meanwhile?.change !== 'taint' || point.includes('nodes'));

class Cluster {
  entries = [];
  now = 0;
  taints = [];
  pods = new Map();
  #queue = [];
  #ids = 0;
  #points = new Map();
  #held;

  /** `run` makes its names differ from those of other runs, as real ones do. */
  constructor(style, run, trial, fault) {
    Object.assign(this, { style, fault, namespace: `test-${run}`, node: `n${run}`, quiet: `other${run}` });
    const start = {
      type: 'start',
      at: 0,
      format: 2,
      id: 'a',
      title: '',
      mode: 'hunt',
      cluster: 'embedded',
      replay: '',
    };
    const limits = { kubernetes: '1.34.3', startedAt: '2026-01-01T00:00:00Z', lagBudgetMs: 2000, timeoutMs: 120_000 };
    const operators = [{ name: 'model', evicts: [], callsRecorded: true }];
    this.entries.push({ ...start, ...limits, provokes: [], namespace: this.namespace, operators, trial });
    this.timeline = Timeline.of(this.entries);
    for (const node of [this.node, this.quiet]) this.record('node', { node, taints: [], ready: 'True', initial: true });
    this.record('node-number', { node: this.node, number: 1 });
  }

  record(type, fields) {
    this.entries.push({ type, at: this.now, ...fields });
    this.timeline.add(this.entries.at(-1));
  }

  after(ms, work) {
    const at = this.now + ms;
    this.#queue.splice(this.#queue.findLastIndex((one) => one.at <= at) + 1, 0, { at, work });
  }

  runUntil(at) {
    while (this.#queue[0]?.at <= at && !this.timeline.crash) {
      const next = this.#queue.shift();
      this.now = next.at;
      next.work();
    }
    this.timeline.now = this.now = at;
  }

  act(action, write) {
    const id = (this.#ids += 1);
    this.record('action', { id, ...action });
    write();
    this.record('ack', { id });
  }

  taint(add, remove) {
    const taints = [...this.taints.filter((one) => !remove.includes(one)), ...add];
    this.act({ verb: 'taint', node: this.node, add, remove }, () => this.setTaints(taints));
  }

  setTaints(taints) {
    const change = taints.length > this.taints.length ? 'tainted' : 'untainted';
    if (JSON.stringify(taints) === JSON.stringify(this.taints)) return;
    this.record('node', { node: this.node, taints: (this.taints = taints), ready: 'True' });
    this.#tell({ change, resource: 'nodes', name: this.node, uid: 'node', taints });
  }

  addPod(name, node) {
    const pod = { uid: `u${(this.#ids += 1)}`, pod: name, namespace: this.namespace, node, owner: 'StatefulSet/db' };
    this.pods.set(name, pod);
    this.record('pod', { ...pod, phase: 'Running', ready: true, tolerations: [] });
    this.#tell({ change: 'added', resource: 'pods', name, uid: pod.uid }, pod);
  }

  removePod(pod, next = () => (this.taints.length > 0 ? this.quiet : this.node)) {
    this.pods.delete(pod.pod);
    this.record('pod', { ...pod, phase: 'Running', gone: true });
    this.#tell({ change: 'deleted', resource: 'pods', name: pod.pod, uid: pod.uid }, pod);
    this.after(30, () => this.addPod(pod.pod, next()));
  }

  /** Fires the fault if this is its point. What it returns says whether the fault is on this point now. */
  #meets(verb, { resource, name }, onEnd) {
    const key = `${verb} ${resource}/${resource === 'nodes' ? 'node-1' : name}`;
    const count = (this.#points.get(key) ?? 0) + 1;
    this.#points.set(key, count);
    const { fault } = this;
    if (fault?.point !== (count > 1 ? `${key}#${count}` : key)) return false;
    Object.assign(fault, { key, aim: { operator: 'model', resource, name }, isOn: true });
    this.recordFault('fired');
    if (fault.meanwhile?.when === 'during') this.after(10, () => this.#change());
    this.after(fault.kind === 'lose-reply' ? 20 : fault.ms, () => {
      fault.isOn = false;
      onEnd();
      this.recordFault('ended');
      if (fault.meanwhile?.when === 'after') this.after(10, () => this.#change());
    });
    return true;
  }

  recordFault(state) {
    const { kind, point, meanwhile, aim = { operator: 'model' } } = this.fault;
    const name = nameOfFault({ kind, point: parsePoint(point), of: 'model', meanwhile });
    this.record('fault', { id: 0, fault: KINDS[kind], state, target: point, aim, name });
  }

  #change() {
    const { change } = this.fault.meanwhile;
    const pod = this.pods.get('db-0');
    this.record('meanwhile', { id: 0, change });
    this.hasStopped = change !== 'taint';
    if (change === 'taint') this.taint([OTHER], []);
    else if (change === 'undo' && this.taints.includes(TRIGGER)) this.taint([], [TRIGGER]);
    else if (change !== 'undo' && pod)
      this.act({ verb: 'delete', pod: pod.pod, uid: pod.uid }, () =>
        this.removePod(pod, () => (change === 'move' ? this.quiet : pod.node)),
      );
    this.record('meanwhile', { id: 0, change, done: true });
  }

  #tell(event, pod) {
    const deliver = () => {
      this.record('told', { by: BY, ...event });
      this.operator.told(event, pod);
    };
    this.after(this.style.latencyMs, () => {
      if (!this.operator) return;
      const { kind, aim, isOn } = this.fault ?? {};
      if (isOn && kind === 'miss-event' && aim.resource === event.resource) return;
      if (isOn && kind === 'hold-event' && aim.name === event.name) return void this.#held.push(deliver);
      const ends = {
        'hold-event': () => this.#held.forEach((one) => one()),
        'miss-event': () => this.list(event.resource),
        'restart-after': () => this.start(),
      };
      if (!this.#meets(event.change, event, ends[kind])) return deliver();
      this.#held = [deliver];
      if (kind !== 'restart-after') return;
      deliver();
      this.operator = undefined;
    });
  }

  list(resource) {
    this.record('told', { by: BY, resource, name: '', change: 'listed' });
    if (resource === 'nodes') this.operator.taints = this.taints;
    else this.operator.pods = new Map(this.pods);
    this.operator.listed();
  }

  start() {
    this.operator = new Operator(this, this.style);
    for (const resource of ['nodes', 'pods']) this.list(resource);
  }

  /** `write` answers with the reply. A reply that is lost is status 0 to the caller. */
  send(call, write, onReply) {
    const [id, { operator }, { kind, key, isOn } = {}] = [(this.#ids += 1), this, this.fault];
    const verb = call.method.toLowerCase();
    this.record('call', { id, by: BY, ...call });
    const reply = (answer, lost) => {
      this.record('reply', { id, ...answer, lost });
      if (this.operator === operator) this.after(this.style.latencyMs, () => onReply(lost ? 0 : answer.status));
    };
    let answer;
    const ends = { hold: () => reply(write()), 'hold-reply': () => reply(answer), 'restart-after': () => this.start() };
    const isAgain = isOn && key.startsWith(verb) && this.fault.aim.name === call.name;
    if (kind === 'refuse' && (this.#meets(verb, call, () => undefined) || isAgain)) return reply({ status: 503 });
    if (kind === 'refuse' || !this.#meets(verb, call, () => ends[kind]?.())) return this.after(2, () => reply(write()));
    if (kind !== 'hold') answer = write();
    if (kind === 'restart-after') this.operator = undefined;
    if (kind === 'lose-reply' || kind === 'restart-after') reply(answer, kind === 'lose-reply' || undefined);
  }
}

/** One worker, which decides each write from its cache. `style.bug` makes it wrong in one way. */
class Operator {
  taints = [];
  pods = new Map();
  #done = new Set();
  #since;
  #isBusy = false;

  constructor(cluster, style) {
    Object.assign(this, { cluster, ...style, isRestarted: cluster.now > 0 });
    const call = { method: 'PUT', group: 'example.com', resource: 'beats', name: 'b', digest: 'same' };
    const beat = () => {
      if (cluster.operator !== this) return;
      cluster.send(
        call,
        () => ({ status: 200 }),
        () => cluster.after(900, beat),
      );
    };
    if (style.hasHeartbeat) beat();
  }

  told({ change, name, taints }, pod) {
    if (taints) this.taints = taints;
    else if (change === 'added') this.pods.set(name, pod);
    else this.pods.delete(name);
    this.#work();
  }

  listed() {
    if (this.bug !== 'lost on restart' || !this.isRestarted) this.cluster.after(1, () => this.#work());
  }

  #work() {
    const { cluster, bug } = this;
    if (cluster.operator !== this) return;
    const isWanted = this.taints.includes(TRIGGER);
    if (!isWanted && bug !== 'timer not cancelled') this.#since = undefined;
    if (isWanted && this.#since === undefined) {
      this.#since = cluster.now;
      this.chosen = [...this.pods.values()].filter(({ node }) => node === cluster.node);
      cluster.after(this.timerMs, () => this.#work());
    }
    if (this.#isBusy) return;
    const isKept = bug === 'taint kept' && this.hasFailed && !isWanted;
    if (isWanted !== this.taints.includes(OWN) && !isKept) return this.#mark(isWanted);
    const pods = bug?.startsWith('timer') ? (this.chosen ?? []) : [...this.pods.values()];
    const pod = pods.find(({ node, uid }) => node === cluster.node && !this.#done.has(uid));
    if (pod && cluster.now >= (this.#since ?? Infinity) + this.timerMs) this.#delete(pod);
  }

  #mark(isWanted) {
    const { cluster, taints: cached } = this;
    const edited = (taints) => [...taints.filter((one) => one !== OWN), ...(isWanted ? [OWN] : [])];
    const write = () => {
      cluster.setTaints(edited(this.bug === 'writes its whole cache' ? cached : cluster.taints));
      return { status: 200, uid: 'node' };
    };
    this.#send({ method: 'PATCH', resource: 'nodes', name: cluster.node, digest: String(isWanted) }, write, () => {
      if (this.taints === cached) this.taints = edited(cached);
    });
  }

  #delete(pod, isRetry) {
    const { cluster, bug } = this;
    const uid = bug === 'no UID' || bug === 'timer by name' ? undefined : pod.uid;
    const write = () => {
      const there = cluster.pods.get(pod.pod);
      if (!there || (uid ?? there.uid) !== there.uid) return { status: there ? 409 : 404 };
      cluster.removePod(there);
      return { status: 200, uid: there.uid };
    };
    const call = { method: 'DELETE', resource: 'pods', name: pod.pod, uid, digest: uid };
    const again = () => this.#delete(pod, true);
    this.#send(
      call,
      write,
      (status) => {
        if (status === 409 && bug === 'panics') cluster.record('crash', { reason: 'it exited with status 2' });
        if (status >= 400 && bug === 'retries for ever') cluster.after(isRetry ? this.retryMs / 10 : 0, again);
        this.#done.add(pod.uid);
      },
      { 'retry not cancelled': again, 'no retry': () => this.#done.add(pod.uid) }[bug],
    );
  }

  #send(call, write, onDone, onFailure) {
    this.#isBusy = true;
    this.cluster.send(call, write, (status) => {
      const hasFailed = status === 0 || status === 503;
      this.hasFailed ||= hasFailed;
      if (!hasFailed) onDone(status);
      this.cluster.after(hasFailed ? this.retryMs : 0, () => {
        this.#isBusy = false;
        if (hasFailed && this.cluster.operator === this) onFailure?.();
        this.#work();
      });
    });
  }
}

/** One run of the file, watched for as long as the rules ask, or for `longerMs` more. */
function run(style, number, trial, fault, longerMs = 0) {
  const cluster = new Cluster(style, number, { operator: 'model', ...trial }, fault && { ...fault });
  const { timeline } = cluster;
  if (fault) cluster.recordFault('armed');
  cluster.start();
  for (let index = 0; index < style.pods; index++) cluster.addPod(`db-${index}`, cluster.node);
  cluster.runUntil(500);
  cluster.taint([TRIGGER], []);
  if (style.untaintsAfterMs) {
    cluster.runUntil(cluster.now + style.untaintsAfterMs);
    if (!cluster.hasStopped) cluster.taint([], [TRIGGER]);
  }
  cluster.record('settling');
  const read = () => {
    const facts = Object.fromEntries(
      cluster.taints.filter((one) => one !== OTHER).map(({ key }) => [`taint ${key}`, 'yes']),
    );
    cluster.record('end-state', { objects: { 'nodes/node-1': { ...facts, count: '1' } } });
  };
  for (read(); watchedUntil(timeline) > cluster.now && !timeline.crash; read())
    cluster.runUntil(Math.min(watchedUntil(timeline), cluster.now + 2000));
  if (longerMs > 0) [cluster.runUntil(cluster.now + longerMs), read()];
  cluster.record('end', { outcome: 'completed' });
  return cluster;
}

const learned = new Map();

/** The history of one trial, after three clean runs of different speeds. */
export function simulateTrial(style, fault, longerMs) {
  const key = JSON.stringify(style);
  const cleanRun = (number) => run({ ...style, latencyMs: style.latencyMs + number }, number).timeline;
  if (!learned.has(key)) learned.set(key, cleanOutcomeOf([1, 2, 3].map(cleanRun)));
  return run(style, 4, { clean: learned.get(key) }, fault, longerMs).entries;
}
