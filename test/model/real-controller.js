import fc from 'fast-check';
import { history } from '../support/history.js';

// One node and a controller that works as Kubernetes' does, races included, with fixed delays that a test chooses.
// It shares no code with the product's model, which has to find from the history alone what happened here.

const KEYS = ['a', 'b'];
const upTo = (min, max) => fc.integer({ min, max });
const limit = fc.oneof({ arbitrary: fc.constantFrom(1, 2, 8, 16), weight: 6 }, fc.constantFrom(Infinity, 0, undefined));
const limits = fc.record(Object.fromEntries(KEYS.map((key) => [key, limit])));
const gapMs = fc.oneof(upTo(60, 120), upTo(120, 600), fc.constantFrom(1000, 2000, 3000));
const fault = fc.constantFrom('hold-reply', 'hold-reply', 'hold-request', 'fail', 'hold-pod', 'hold-node');

/** Crowded steps on one pod name. The pod is bare, or its owner makes a new one soon after it has gone. */
export const crowdedCases = fc.record({
  first: limits,
  steps: fc.array(
    fc.oneof(
      { weight: 5, arbitrary: fc.record({ toggle: fc.constantFrom(...KEYS), gapMs }) },
      { weight: 4, arbitrary: fc.record({ recreate: limits, gapMs }) },
      { weight: 3, arbitrary: fc.record({ fault, forMs: fc.constantFrom(300, 1000, 2500), gapMs }) },
    ),
    { minLength: 2, maxLength: 9, size: 'max' },
  ),
  owned: fc.constantFrom(false, false, true),
  kubernetes: fc.constantFrom('1.32.3', '1.34.3'),
  relay: fc.boolean(),
  delays: fc.record({
    podWatchMs: upTo(1, 150),
    nodeWatchMs: upTo(1, 150),
    callMs: upTo(1, 15),
    graceMs: fc.constantFrom(0, 30),
    replaceMs: fc.constantFrom(25, 100, 700),
  }),
});

const spelled = (given) =>
  KEYS.filter((key) => given[key] !== undefined).map(
    (key) => `${key}:NoExecute${given[key] === Infinity ? '' : ` for ${given[key]}s`}`,
  );

/** `struck` has the pods that a real bug touched, or that came as a DELETE returned. `plant` may change `seconds`, the `taints` that the controller sees, or say that it `skips` a pod. */
export function runReal({ first, steps, owned, kubernetes, relay, delays }, plant = {}) {
  const { podWatchMs, nodeWatchMs, callMs, graceMs, replaceMs } = delays;
  const record = history({ kubernetes, mode: 'hunt', ...(relay && { callsRecorded: true }) });
  const [evictions, struck, faults, cache] = [{}, new Set(), [], { pod: undefined, taints: [] }];
  let [now, agenda, taints, pod, entry, count, calls] = [0, [], [], undefined, undefined, 0, 1000];
  let repliedAt = -Infinity;
  const at = (time, act) => (agenda = [...agenda, { time, act }].sort((x, y) => x.time - y.time));

  /** When a fault of this kind lets go. The first thing that it meets sets it off. */
  function heldUntil(kind) {
    const armed = faults.find((one) => one.kind === kind && (one.firedAt ?? now) + one.forMs > now);
    return armed ? (armed.firedAt ??= now) + armed.forMs : now;
  }
  const tellOfPod = (value) => at(heldUntil('hold-pod') + podWatchMs, () => ((cache.pod = value), at(now, sawPod)));

  function create(given) {
    pod = { uid: `p${(count += 1)}`, limits: given };
    record.pod(owned ? now + 10 : now, pod.uid, spelled(given), {
      name: 'p',
      ...(owned && { owner: 'StatefulSet/p' }),
    });
    pod.shownAt = now + 20;
    if (now <= repliedAt + 50) struck.add(pod.uid);
    tellOfPod(pod);
  }
  function vanish(old) {
    if (pod !== old) return;
    pod = undefined;
    tellOfPod(undefined);
    if (owned && count < 5) at(now + replaceMs, () => pod ?? create(old.limits));
  }

  function tryDelete(timer, tries = 1) {
    const id = (calls += 1);
    repliedAt = Infinity;
    if (relay)
      record.add(now, 'call', { id, method: 'DELETE', resource: 'pods', name: 'p', by: 'node-taint-controller' });
    at(heldUntil('hold-request') + callMs, () => {
      const status = heldUntil('fail') > now ? 503 : pod ? 200 : 404;
      const target = pod;
      if (target && (status === 503 || timer.uid !== target.uid || timer.orphaned)) struck.add(target.uid);
      if (status === 200 && !target.deleting) {
        [target.deleting, evictions[target.uid]] = [true, now];
        const seenAt = Math.max(now + 5, target.shownAt);
        record.evicted(seenAt, target.uid, { disruption: 'DeletionByTaintManager' });
        at(now + graceMs, () => {
          if (pod === target) record.see(Math.max(seenAt, now + 5), target.uid, { gone: true });
          vanish(target);
        });
      }
      at((status === 200 ? heldUntil('hold-reply') : now) + callMs, () => {
        repliedAt = now;
        if (relay) record.add(now, 'reply', { id, status });
        if (status !== 200 && tries < 5) return at(now + 10, () => tryDelete(timer, tries + 1));
        if (entry && entry !== timer) entry.orphaned = true;
        entry = status === 200 && kubernetes === '1.32.3' ? {} : undefined;
      });
    });
  }

  function cancel() {
    if (entry?.uid)
      record.add(now + 200, 'event', {
        object: 'Pod/p',
        reason: 'TaintManagerEviction',
        message: 'Cancelling deletion of Pod test/p',
      });
    if (entry) entry.stopped = true;
    entry = undefined;
  }
  function review() {
    const shortest = Math.min(...cache.taints.map((key) => cache.pod.limits[key] ?? -1));
    if (shortest === -1 || shortest === Infinity) cancel();
    if (entry) struck.add(cache.pod.uid);
    if (shortest === Infinity || entry || plant.skips?.(cache.pod)) return;
    const timer = (entry = { uid: cache.pod.uid });
    const seconds = shortest > 0 ? (plant.seconds?.(shortest) ?? shortest) : 0;
    if (seconds === 0) tryDelete(timer);
    else at(now + seconds * 1000, () => timer.stopped || tryDelete(timer));
  }
  const sawPod = () => (cache.pod ? cache.taints.length > 0 && review() : cancel());

  function take({ toggle, recreate, fault: kind, forMs }) {
    if (kind) {
      if (!faults.some((one) => one.firedAt === undefined || one.firedAt + one.forMs > now))
        faults.push({ kind, forMs });
    } else if (toggle) {
      record.taint(now, `${toggle}:NoExecute${taints.includes(toggle) ? '-' : ''}`);
      const told = (taints = KEYS.filter((key) => taints.includes(key) !== (key === toggle)));
      at(heldUntil('hold-node') + nodeWatchMs, () => {
        cache.taints = plant.taints?.(told, cache.taints) ?? told;
        if (cache.pod) review();
      });
    } else if (!pod?.deleting && now > (pod?.shownAt ?? 0)) {
      if (pod) record.delete(now, pod.uid);
      if (pod) vanish(pod);
      if (!owned) at(now + replaceMs, () => pod ?? create(recreate));
    }
  }

  create(first);
  let sentAt = 0;
  for (const step of [{ toggle: 'a', gapMs: 1000 }, ...steps]) at((sentAt += step.gapMs), () => take(step));
  while (agenda.length > 0) {
    const next = agenda.shift();
    now = next.time;
    next.act();
  }
  const targets = { 'hold-pod': 'the watch on pod p', 'hold-node': 'the watch on node n1' };
  for (const { kind, firedAt, forMs } of faults.filter((one) => one.firedAt !== undefined))
    record.fault(firedAt, firedAt + forMs, kind in targets ? 'hold-watch' : kind, targets[kind] ?? 'DELETE of pod p');
  return { entries: record.add(sentAt + 100, 'settling').end(now + 60_000), evictions, struck };
}
