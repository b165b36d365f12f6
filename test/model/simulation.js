import fc from 'fast-check';
import { history } from '../support/history.js';

// A cluster with one node, on a clock of its own. It shares no code with the judge: it is the rule's second opinion.

const KEYS = ['a', 'b', 'c'];
const key = fc.constantFrom(...KEYS);
const name = fc.constantFrom('p', 'q');
/** Longer than any toleration here, and its settling. */
const WATCH_MS = 120_000;

/** Step lists. A pod's limits are seconds by key: `Infinity` for ever, and `undefined` for no toleration. */
export function stepLists({ gapMs, seconds, lagMs, silences = true }) {
  const limit = fc.oneof({ arbitrary: seconds, weight: 8 }, fc.constant(Infinity), fc.constantFrom(0, undefined));
  const limits = fc.record(Object.fromEntries(KEYS.map((each) => [each, limit])));
  const timing = { gapMs, lagMs, appliedMs: fc.integer({ min: 0, max: 10 }) };
  const step = fc.oneof(
    {
      weight: 5,
      arbitrary: fc.record({ toggle: fc.uniqueArray(key, { minLength: 1, maxLength: silences ? 2 : 1 }), ...timing }),
    },
    {
      weight: 2,
      arbitrary: fc.record({
        edit: name,
        key,
        seconds: silences ? fc.oneof(seconds, fc.constant(Infinity)) : seconds,
        silences: fc.constant(silences),
        ...timing,
      }),
    },
    { weight: 2, arbitrary: fc.record({ recreate: name, limits, ...timing }) },
  );
  const first = fc.record({ recreate: fc.constant('p'), limits, ...timing });
  return fc.tuple(first, fc.array(step, { minLength: 1, maxLength: 12, size: 'max' })).map((parts) => parts.flat());
}

// A controller is given its memory of one pod, the taints and the pod's limits, and returns when the pod is due.

/** One timer for each taint. A taint tolerated for ever has none, so a limit given later counts from the edit. */
export function ideal(memory, standing, limits, now) {
  const taints = standing.filter((each) => limits[each] !== Infinity);
  memory.since = Object.fromEntries(taints.map((each) => [each, memory.since?.[each] ?? now]));
  return Math.min(...taints.map((each) => memory.since[each] + (limits[each] ?? 0) * 1000));
}

/** As Kubernetes does it: a timer, once set, is kept for as long as the pod has any deadline. */
export function keepsFirstTimer(memory, taints, limits, now) {
  const seconds = Math.min(...taints.map((each) => limits[each] ?? -1));
  if (seconds === -1 || seconds === Infinity) memory.due = undefined;
  if (seconds === Infinity) return Infinity;
  return (memory.due ??= now + Math.max(0, seconds) * 1000);
}

const spelled = (limits) =>
  Object.entries(limits)
    .filter(([, seconds]) => seconds !== undefined)
    .map(([each, seconds]) => `${each}:NoExecute${seconds === Infinity ? '' : ` for ${seconds}s`}`);

/**
 * Plays the steps against a controller, which hears of each one `lagMs` late and in order. With `coalesces` it then
 * reads the latest state, and so may miss a step; with `byName` a pod inherits the memory of a namesake not seen to go.
 */
export function simulate(steps, controller, options = {}) {
  const { deleteMs = 5, coalesces = false, byName = false, nodeWatchMs = 0, podWatchMs = 0 } = options;
  const [onNodeWatch, onPodWatch] = [{ seenMs: 20 + nodeWatchMs }, { seenMs: 20 + podWatchMs }];
  const record = history();
  const [pods, minds, evictions] = [new Map(), new Map(), {}];
  let [taints, agenda, sentAt, heardAt] = [[], [], 0, 0];
  const schedule = (at, act) => (agenda = [...agenda, { at, act }].sort((x, y) => x.at - y.at));
  const snapshot = () => ({
    taints,
    pods: [...pods.values()].filter(({ evicted }) => !evicted).map((pod) => ({ ...pod })),
  });
  const idOf = (pod) => (byName ? pod.name : pod.uid);

  function evict(now, id) {
    const pod = [...pods.values()].find((each) => idOf(each) === id);
    if (!pod || pod.evicted || now < pod.bornAt) return;
    pod.evicted = true;
    evictions[pod.uid] = now;
    record.evicted(Math.max(now, pod.seenAt) + podWatchMs, pod.uid);
  }

  function reconcile(now, state) {
    for (const id of minds.keys()) if (!state.pods.some((pod) => idOf(pod) === id)) minds.delete(id);
    for (const pod of state.pods) {
      const id = idOf(pod);
      const mind = minds.get(id) ?? { memory: {} };
      const due = Math.max(now, controller(mind.memory, state.taints, pod.limits, now));
      minds.set(id, Object.assign(mind, { due }));
      if (due === Infinity) continue;
      schedule(due, () => {
        if (minds.get(id) !== mind || mind.due !== due) return;
        minds.delete(id);
        schedule(due + deleteMs, (at) => evict(at, id));
      });
    }
  }

  function apply(step, index, sent, now) {
    const pod = pods.get(step.edit ?? step.recreate);
    // The harness does not act on a pod until the watch has shown it.
    if (pod && sent <= pod.shownAt) return;
    if (step.toggle) {
      record.taint(
        sent,
        step.toggle.map((each) => `${each}:NoExecute${taints.includes(each) ? '-' : ''}`).join(' '),
        onNodeWatch,
      );
      taints = KEYS.filter((each) => taints.includes(each) !== step.toggle.includes(each));
    } else if (step.edit) {
      if (!pod || pod.evicted || pod.limits[step.key] === step.seconds) return;
      if (!step.silences && pod.limits[step.key] === Infinity) return;
      Object.assign(pod, { limits: { ...pod.limits, [step.key]: step.seconds }, seenAt: sent + 20 });
      record.tolerate(sent, pod.uid, spelled(pod.limits), onPodWatch);
    } else if (pod) {
      if (!pod.evicted) record.delete(sent, pod.uid, onPodWatch);
      pods.delete(pod.name);
    } else {
      const born = { name: step.recreate, uid: `${step.recreate}${index}`, limits: step.limits };
      pods.set(born.name, { ...born, bornAt: now, seenAt: sent + 20, shownAt: sent + onPodWatch.seenMs });
      record.pod(sent, born.uid, spelled(born.limits), { name: born.name, ...onPodWatch });
    }
    const state = snapshot();
    heardAt = Math.max(heardAt, now + step.lagMs);
    schedule(heardAt, (at) => reconcile(at, coalesces ? snapshot() : state));
  }

  for (const [index, step] of steps.entries()) {
    const sent = (sentAt += step.gapMs);
    schedule(sent + step.appliedMs, (now) => apply(step, index, sent, now));
  }
  while (agenda.length > 0) {
    const { at, act } = agenda.shift();
    act(at);
  }
  return {
    entries: record.add(sentAt + 20 + Math.max(nodeWatchMs, podWatchMs), 'settling').end(sentAt + WATCH_MS),
    evictions,
  };
}
