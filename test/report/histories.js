import { upgradeHistory } from '#lib/history/upgrade.js';

const TAINT = { key: 'key1', value: 'value1', effect: 'NoExecute' };

/** Writes a history by hand, a few entries to a step. */
export class Script {
  #entries = [];
  #actions = 0;

  constructor(start = {}) {
    const { id = 'untolerated', kubernetes = '1.34.3' } = start;
    this.add(0, 'start', {
      format: 1,
      id,
      title: `the title of ${id}`,
      mode: 'scenario',
      suite: 'core',
      cluster: 'embedded',
      kubernetes,
      startedAt: '2026-03-01T03:00:00.000Z',
      lagBudgetMs: 2000,
      timeoutMs: 60_000,
      provokes: [],
      replay: `evictest run ${id} --kubernetes ${kubernetes}`,
      ...start,
    });
  }

  add(at, type, fields) {
    this.#entries.push({ type, at, ...fields });
    return this;
  }

  #act(at, action) {
    const id = ++this.#actions;
    return this.add(at, 'action', { id, ...action }).add(at + 4, 'ack', { id });
  }

  node(node = 'worker-1') {
    return this.add(0, 'node', { node, taints: [], ready: 'True', initial: true });
  }

  taint(at, node = 'worker-1') {
    this.#act(at, { verb: 'taint', node, add: [TAINT], remove: [] });
    return this.add(at + 5, 'node', { node, taints: [TAINT], ready: 'True' });
  }

  untaint(at, node = 'worker-1') {
    this.#act(at, { verb: 'taint', node, add: [], remove: [TAINT] });
    return this.add(at + 5, 'node', { node, taints: [], ready: 'True' });
  }

  pod(at, uid, seconds, { pod = uid, node = 'worker-1' } = {}) {
    const tolerations = seconds === undefined ? [] : [{ ...TAINT, operator: 'Equal', tolerationSeconds: seconds }];
    this.#act(at, { verb: 'create', pod });
    return this.add(at + 5, 'pod', { uid, pod, namespace: 'test', node, phase: 'Running', tolerations });
  }

  evict(at, uid) {
    const seen = this.#entries.findLast((entry) => entry.uid === uid);
    return this.add(at, 'pod', { ...seen, at, tolerations: undefined, deleting: true, gone: true });
  }

  end(at, outcome = 'completed', reason = undefined) {
    const uids = this.#entries.flatMap(({ uid }) => uid ?? []);
    this.add(at, 'confirm', { uids }).add(at, 'end', { outcome, reason });
    return upgradeHistory(this.#entries.toSorted((a, b) => a.at - b.at));
  }
}

export const passing = (start, lagMs = 20) =>
  new Script(start)
    .node()
    .pod(50, 'p1', 1)
    .taint(200)
    .evict(1204 + lagMs, 'p1')
    .end(1500 + lagMs);

export const failing = (start, pod = 'p1') => new Script(start).node().pod(50, 'u1', 1, { pod }).taint(200).end(7300);

export const ended = (outcome, reason, start) => new Script(start).end(10, outcome, reason);

export const retaint = (start) =>
  new Script({ id: 'retaint', ...start })
    .node()
    .pod(50, 'p1', 8)
    .taint(200)
    .untaint(4200)
    .taint(7200)
    .evict(15_230, 'p1')
    .end(15_500);

export function lostEviction(start) {
  const fault = { id: 1, fault: 'hold-reply', target: 'DELETE of pod web-0' };
  return new Script({
    id: 'lost-eviction',
    suite: 'races',
    kubernetes: '1.32.3',
    provokes: ['kubernetes/kubernetes#107543'],
    ...start,
  })
    .node()
    .pod(20, '91ab-first', 1, { pod: 'web-0' })
    .add(50, 'fault', { ...fault, state: 'armed' })
    .taint(100)
    .add(1115, 'fault', { ...fault, state: 'fired' })
    .evict(1123, '91ab-first')
    .add(1130, 'event', {
      object: 'Pod/web-0',
      reason: 'TaintManagerEviction',
      message: 'Cancelling deletion of Pod test/web-0',
    })
    .add(1515, 'fault', { ...fault, state: 'ended' })
    .pod(3610, '5f2c-second', 1, { pod: 'web-0' })
    .end(10_700);
}

/** Twelve nodes, untainted from 55 ms before the deadline to 55 ms after. */
export function sweep(start) {
  const script = new Script({ id: 'untaint-at-deadline', ...start });
  for (let index = 0; index < 12; index++) {
    const [node, offset] = [`node-${index}`, index * 10 - 55];
    script
      .node(node)
      .pod(50, `p${index}`, 1, { node })
      .taint(200, node)
      .untaint(1200 + offset, node);
    if (offset > 0) script.evict(1270, `p${index}`);
  }
  return script.end(6000);
}

/** `count` pods, all evicted on time but for the one in the middle. */
export function crowd(count) {
  const script = new Script({ id: 'crowd' }).node().taint(200);
  for (let index = 0; index < count; index++) {
    script.pod(50, `pod-${index}`, 1);
    if (index !== count / 2) script.evict(1300, `pod-${index}`);
  }
  return script.end(7300);
}
