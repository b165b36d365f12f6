import { upgradeHistory } from '#lib/history/upgrade.js';
import { formatTaint, parseTaint, parseTaintSelector, selects } from '#lib/model/kubernetes/taint.js';
import { parseToleration } from '#lib/model/kubernetes/toleration.js';

/** Unless a step says otherwise, a write sent at 0 is acknowledged at 10 ms and seen on the watch at 20 ms. */
const PROMPT = { ackMs: 10, seenMs: 20 };

/**
 * Builds a history as the recorder would write it. Every verb takes the time in ms first. Pods are called by
 * their UID, which is also their name unless `name` is given. With `foreign`, someone else made the change.
 */
export class HistoryBuilder {
  #entries = [];
  #taints = new Map();
  #pods = new Map();
  #ids = 0;

  constructor(start = {}) {
    const names = { id: 'example', title: 'an example', cluster: 'embedded', replay: 'evictest run example' };
    const settings = { mode: 'scenario', kubernetes: '1.34.3', lagBudgetMs: 2000, timeoutMs: 1e9, provokes: [] };
    this.add(0, 'start', { format: 1, startedAt: '2026-01-01T00:00:00.000Z', ...names, ...settings, ...start });
  }

  add(at, type, fields = {}) {
    this.#entries.push({ type, at, ...fields });
    return this;
  }

  /** Returns when the watch shows the change. */
  #write(at, action, options) {
    if (options.foreign || options.initial) return at;
    const { ackMs, seenMs } = { ...PROMPT, ...options };
    const id = (this.#ids += 1);
    this.add(at, 'action', { id, ...action });
    if (ackMs !== null) this.add(at + ackMs, 'ack', { id });
    return at + seenMs;
  }

  /** One update, in kubectl's spelling: `a:NoExecute- b:NoExecute` replaces a with b. */
  taint(at, changes, { node = 'n1', ready = 'True', ...options } = {}) {
    const words = changes.split(' ');
    const before = this.#taints.get(node) ?? [];
    const selectors = words.filter((word) => word.endsWith('-')).map(parseTaintSelector);
    const remove = before.filter((taint) => selectors.some((selector) => selects(selector, taint)));
    const add = words.filter((word) => !word.endsWith('-')).map(parseTaint);
    const taints = [...before.filter((taint) => !remove.includes(taint)), ...add];
    if (new Set(taints.map(formatTaint)).size < taints.length) throw new Error(`${changes} is on ${node} already`);
    this.#taints.set(node, taints);
    const seenAt = this.#write(at, { verb: 'taint', node, add, remove }, options);
    return this.add(seenAt, 'node', { node, taints, ready, ...(options.initial && { initial: true }) });
  }

  /** With `node: null` it stays Pending until a `see` binds it. `fields` go into its first entry. */
  pod(at, uid, tolerates = [], { name = uid, node = 'n1', owner, pinnedTo, fields, ...options } = {}) {
    const place = node ? { node, phase: 'Running' } : { phase: 'Pending' };
    this.#pods.set(uid, {
      uid,
      pod: name,
      namespace: 'test',
      ...place,
      ...(owner && { owner }),
      ...(pinnedTo && { pinnedTo }),
    });
    const seenAt = this.#write(at, { verb: 'create', pod: name }, { foreign: !!owner, ...options });
    return this.see(seenAt, uid, {
      ...fields,
      tolerations: tolerates.map(parseToleration),
      ...(options.initial && { initial: true }),
    });
  }

  tolerate(at, uid, tolerates, options = {}) {
    const seenAt = this.#write(at, { verb: 'tolerate', pod: this.#pods.get(uid).pod, uid }, options);
    return this.see(seenAt, uid, { tolerations: tolerates.map(parseToleration) });
  }

  /** The harness's own deletion. */
  delete(at, uid, options = {}) {
    return this.see(this.#write(at, { verb: 'delete', pod: this.#pods.get(uid).pod, uid }, options), uid, {
      gone: true,
    });
  }

  evicted(at, uid, fields = {}) {
    return this.see(at, uid, { deleting: true, ...fields });
  }

  see(at, uid, { tolerations, traits, initial, ...changes }) {
    const pod = Object.assign(this.#pods.get(uid), changes);
    return this.add(at, 'pod', {
      ...pod,
      ...(tolerations && { tolerations }),
      ...(traits && { traits }),
      ...(initial && { initial }),
    });
  }

  fault(from, to, fault, target = 'the controller') {
    const fields = { id: (this.#ids += 1), fault, target };
    this.add(0, 'fault', { ...fields, state: 'armed' }).add(from, 'fault', { ...fields, state: 'fired' });
    return this.add(to, 'fault', { ...fields, state: 'ended' });
  }

  stall(from, to, source = 'harness') {
    return this.add(to, 'stall', { from, source });
  }

  failedAssertion(at, check, expected = 'something else', fields = {}) {
    return this.add(at, 'assertion', { check, passed: false, subject: 'it', expected, observed: 'not so', ...fields });
  }

  /** What has been recorded so far, in order of time. */
  entries() {
    const sorted = this.#entries.toSorted((a, b) => a.at - b.at);
    // A call is written as in today's format, and needs no upgrade.
    const calls = sorted.filter(({ type }) => type === 'call');
    return upgradeHistory(sorted).map((entry) => (entry.type === 'call' ? calls.shift() : entry));
  }

  /** The whole history, closed by a fresh read of the pods that remain. */
  end(at, { confirm = true, ...fields } = {}) {
    const uids = [...this.#pods.values()].filter(({ deleting, gone }) => !deleting && !gone).map(({ uid }) => uid);
    if (confirm) this.add(at, 'confirm', { uids });
    return this.add(at, 'end', { outcome: 'completed', ...fields }).entries();
  }
}

export const history = (start) => new HistoryBuilder(start);

export const toJsonl = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');
