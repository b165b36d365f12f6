import fc from 'fast-check';
import { AFTER_MS, FAILED, operatorHistory, STORE, timer } from './operator-history.js';

// An operator, a relay and two nodes, on a clock of their own. They share no code with the judge.

const EVICTING = 'k:NoExecute';
const TOLERATED_MS = 4000;
/** Longer than any timer and any back-off here. */
const WATCH_MS = 120_000;

const upTo = (min, max) => fc.integer({ min, max });
const [name, node] = [fc.constantFrom('p', 'p', 'q'), fc.constantFrom('n1', 'n1', 'n2')];
const timing = { gapMs: fc.oneof(upTo(30, 300), upTo(300, 4000), fc.constant(AFTER_MS)), lagMs: upTo(1, 150) };
const lengthMs = upTo(100, 5000);
const stepWith = (weight, fields) => ({ weight, arbitrary: fc.record({ ...fields, ...timing }) });

export const stepLists = fc
  .array(
    fc.oneof(
      stepWith(8, { toggle: fc.constant(FAILED), node }),
      stepWith(1, { toggle: fc.constant(EVICTING), node }),
      stepWith(4, { recreate: name, node, app: fc.constantFrom('store', 'store', 'store', 'web') }),
      stepWith(1, { relabel: name }),
      stepWith(3, { onCall: fc.constantFrom('fail', 'hold-request', 'hold-reply'), name, lengthMs }),
      stepWith(2, { holdWatch: fc.oneof(name, node), lengthMs }),
      stepWith(2, { away: fc.constantFrom('restart', 'cut-watch'), lengthMs }),
    ),
    { minLength: 1, maxLength: 12, size: 'max' },
  )
  .map((steps) => [{ recreate: 'p', node: 'n1', app: 'store', gapMs: 0, lagMs: 1 }, ...steps]);

/** The ways in which correct operators differ. */
export const styles = fc.record({
  oneWorker: fc.boolean(),
  savesTimers: fc.boolean(),
  usesEvictionApi: fc.boolean(),
  firstRetryMs: upTo(5, 1000),
  backOff: fc.constantFrom(1, 2),
});

/** The same, for those that poll, or store their times in whole seconds. */
export const inexactStyles = fc
  .tuple(
    styles,
    fc.record({ pollMs: fc.option(upTo(200, 6000), { nil: undefined, freq: 4 }), wholeSeconds: fc.boolean() }),
  )
  .map(([style, timing]) => ({ ...style, ...timing }));

class Clock {
  now = 0;
  #agenda = [];

  at(time, act) {
    const index = this.#agenda.findLastIndex((other) => other.time <= time);
    this.#agenda.splice(index + 1, 0, { time, act });
  }

  run() {
    for (let next = this.#agenda.shift(); next; next = this.#agenda.shift()) {
      this.now = Math.max(this.now, next.time);
      next.act();
    }
  }
}

/** One process of the operator. `saved` outlives it. */
class Operator {
  alive = true;
  /** Its caches: whether each node has the taint, and the pod that has each name. */
  #failed = {};
  #pods = {};
  #timers = new Map();
  #busy = false;
  #queue = [];
  #polledAt;

  constructor(clock, send, saved, style) {
    Object.assign(this, { clock, send, saved, style });
  }

  sees(object, state, isListed = false) {
    if (object.startsWith('n')) this.#failed[object] = state;
    else this.#pods[object] = state;
    if (!(isListed && this.style.bug === 'lost on restart')) this.#work(() => this.#reconcile());
  }

  #work(job) {
    if (job) this.#queue.push(job);
    const { now } = this.clock;
    const { pollMs } = this.style;
    if (!pollMs || now === this.#polledAt) this.#drain();
    else this.clock.at(Math.ceil(now / pollMs) * pollMs, () => ((this.#polledAt = this.clock.now), this.#drain()));
  }

  #drain() {
    while (this.alive && !this.#busy && this.#queue.length > 0) this.#queue.shift()();
  }

  #keyOf(pod) {
    return this.style.bug === 'timer by name' ? pod.name : pod.uid;
  }

  #reconcile() {
    const { bug, savesTimers, wholeSeconds } = this.style;
    const pods = Object.values(this.#pods).filter(Boolean);
    const wanted = pods.filter((pod) => pod.app === 'store' && this.#failed[pod.node]);
    for (const [key, { pod }] of this.#timers) {
      const isThere = pods.some(({ uid }) => uid === pod.uid);
      if (wanted.some(({ uid }) => uid === pod.uid)) continue;
      if (isThere ? bug === 'untaint ignored' : bug === 'timer by name') continue;
      this.#timers.delete(key);
    }
    for (const { uid, node } of pods)
      if (node in this.#failed && bug !== 'old start kept' && !wanted.some((pod) => pod.uid === uid))
        this.saved.delete(uid);
    for (const pod of wanted.filter((one) => !this.#timers.has(this.#keyOf(one)))) {
      const remembers = savesTimers || bug === 'old start kept';
      if (!remembers || !this.saved.has(pod.uid))
        this.saved.set(pod.uid, this.clock.now - (wholeSeconds ? this.clock.now % 1000 : 0));
      const timer = { pod, retryMs: this.style.firstRetryMs };
      this.#timers.set(this.#keyOf(pod), timer);
      this.#fireAt(this.saved.get(pod.uid) + AFTER_MS, timer);
    }
  }

  #fireAt(time, timer) {
    this.clock.at(time, () => this.#work(() => this.#fire(timer)));
  }

  #fire(timer) {
    const { bug, oneWorker, backOff } = this.style;
    const { pod } = timer;
    if (this.#timers.get(this.#keyOf(pod)) !== timer) return;
    this.#busy = oneWorker;
    this.send(pod.name, bug === 'timer by name' ? undefined : pod.uid, (status) => {
      if (status === 503 && bug !== 'no retry') this.#fireAt(this.clock.now + timer.retryMs, timer);
      else if (bug === 'timer by name') this.#timers.delete(pod.name);
      timer.retryMs *= backOff;
      this.#busy = false;
      this.#drain();
    });
  }
}

/** Plays the steps against an operator of this style and a correct taint controller, and gives the history. */
export function simulate(steps, style, { pollMs, wholeSeconds } = style) {
  const operators = [{ ...STORE, evicts: [{ ...timer(), pollMs, wholeSeconds }] }];
  const [clock, record, saved] = [new Clock(), operatorHistory({ operators }), new Map()];
  const [taints, pods, faults] = [{ n1: {}, n2: {} }, {}, []];
  const heardAt = {};
  let [awayUntil, operator] = [0, undefined];
  const stateOf = (object) => (taints[object] ? FAILED in taints[object] : pods[object] && { ...pods[object] });

  /** When the fault ends, if there is one. It fires when it is first met. */
  function meet(kind, object) {
    const fault = faults.find((one) => one.kind === kind && one.object === object && !(one.endsAt <= clock.now));
    if (fault && fault.endsAt === undefined) {
      fault.endsAt = clock.now + fault.lengthMs;
      const aim = { resource: taints[object] ? 'nodes' : 'pods', name: object };
      record.operatorFault(clock.now, fault.endsAt, kind, kind === 'hold-watch' ? aim : { ...aim, method: 'DELETE' });
    }
    return fault?.endsAt;
  }

  function tell(object, lagMs = 1) {
    const [state, listener] = [stateOf(object), operator];
    const sentAt = Math.max(meet('hold-watch', object) ?? clock.now, awayUntil);
    heardAt[object] = Math.max(heardAt[object] ?? 0, sentAt + lagMs);
    clock.at(heardAt[object], () => listener.alive && listener.sees(object, state));
  }

  function remove(pod, fields) {
    record.evicted(Math.max(clock.now + 5, pod.seenAt), pod.uid, fields);
    delete pods[pod.name];
    tell(pod.name);
  }

  function send(name, uid, onReply) {
    const reply = record.sent(clock.now, name, style.usesEvictionApi && { method: 'POST', subresource: 'eviction' });
    const answer = (at, status) => clock.at(at, () => (reply(at, status), onReply(status)));
    if (meet('fail', name)) return answer(clock.now + 1, 503);
    clock.at((meet('hold-request', name) ?? clock.now) + 2, () => {
      const status = !pods[name] ? 404 : (uid ?? pods[name].uid) === pods[name].uid ? 200 : 409;
      if (status === 200) remove(pods[name], style.usesEvictionApi && { disruption: 'EvictionByEvictionAPI' });
      answer((meet('hold-reply', name) ?? clock.now) + 2, status);
    });
  }

  function start(isRestart) {
    operator = new Operator(clock, send, saved, style);
    for (const object of ['n1', 'n2', 'p', 'q']) operator.sees(object, stateOf(object), isRestart);
  }

  function runController() {
    for (const pod of Object.values(pods)) {
      if (clock.now < Math.max(taints[pod.node][EVICTING] ?? Infinity, pod.bornAt) + TOLERATED_MS) continue;
      record.sent(clock.now, pod.name, { by: 'node-taint-controller' })(clock.now + 2, 200);
      remove(pod, { disruption: 'DeletionByTaintManager' });
    }
  }

  function take(step, index) {
    const { now } = clock;
    const { toggle, node, recreate, app, relabel, onCall, holdWatch, away, lengthMs, lagMs } = step;
    const pod = pods[recreate ?? relabel];
    if (toggle) {
      record.taint(now, `${toggle}${toggle in taints[node] ? '-' : ''}`, { node });
      if (toggle in taints[node]) delete taints[node][toggle];
      else taints[node][toggle] = now;
      tell(node, lagMs);
    } else if (recreate) {
      if (pod) record.delete(now, pod.uid, { seenMs: 5 });
      pods[recreate] = { name: recreate, uid: `${recreate}${index}`, node, app, bornAt: now, seenAt: now + 20 };
      record.labelled(now, pods[recreate].uid, { name: recreate, node, app, tolerates: [`${EVICTING} for 4s`] });
      tell(recreate, lagMs);
    } else if (relabel && pod) {
      Object.assign(pod, { app: pod.app === 'store' ? 'web' : 'store', seenAt: now + 20 });
      record.relabel(now + 20, pod.uid, pod.app);
      tell(relabel, lagMs);
    } else if (onCall || holdWatch) {
      faults.push({ kind: onCall ?? 'hold-watch', object: holdWatch ?? step.name, lengthMs });
    } else if (away && now >= awayUntil) {
      awayUntil = now + lengthMs;
      record.operatorFault(now, awayUntil, away, away === 'restart' ? {} : { resource: 'nodes' });
      operator.alive = away !== 'restart';
      if (away === 'restart') clock.at(awayUntil - 1, () => start(true));
    }
    clock.at(now + TOLERATED_MS, runController);
  }

  start(false);
  let sentAt = 0;
  for (const [index, step] of steps.entries()) clock.at((sentAt += step.gapMs), () => take(step, index));
  clock.run();
  return record.add(sentAt + 20, 'settling').end(clock.now + WATCH_MS);
}
