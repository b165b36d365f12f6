import { parseSelector } from '#lib/model/kubernetes/parse-selector.js';
import { parseTaint } from '#lib/model/kubernetes/taint.js';
import { HistoryBuilder } from '../support/history.js';

export const FAILED = 'storage/failed:NoSchedule';
export const AFTER_MS = 3000;

export const timer = (taint = FAILED, afterMs = AFTER_MS, selector = 'app=store') => ({
  taint: parseTaint(taint),
  afterMs,
  selector: parseSelector(selector),
});
export const STORE = { name: 'store', evicts: [timer()], callsRecorded: true };

/** A history with the operator `store`, which evicts the pods with app=store 3 s after its taint. */
class OperatorHistory extends HistoryBuilder {
  #ids = 1000;

  labelled(at, uid, { app = 'store', tolerates = [], ...options } = {}) {
    return this.pod(at, uid, tolerates, { ...options, fields: { traits: { labels: { app } } } });
  }

  relabel(at, uid, app) {
    return this.see(at, uid, { traits: { labels: { app } } });
  }

  /** Records a call, and gives what records its reply. */
  sent(at, name, fields) {
    const id = (this.#ids += 1);
    const call = { method: 'DELETE', resource: 'pods', name, by: 'operator/store' };
    this.add(at, 'call', { id, ...call, ...fields });
    return (repliedAt, status) => this.add(repliedAt, 'reply', { id, status });
  }

  refused(at, name, status = 503, fields = {}) {
    return this.sent(at, name, fields)(at + 1, status);
  }

  /** The operator's DELETE, and the pod going `tookMs` later. */
  deleted(at, uid, { name = uid, tookMs = 10, ...fields } = {}) {
    return this.sent(at, name, fields)(at + tookMs, 200).evicted(at + tookMs, uid);
  }

  operatorFault(from, to, fault, aim = {}) {
    const fields = { id: (this.#ids += 1), fault, target: 'it', aim: { operator: 'store', ...aim } };
    this.add(from, 'fault', { ...fields, state: 'armed' }).add(from, 'fault', { ...fields, state: 'fired' });
    return this.add(to, 'fault', { ...fields, state: 'ended' });
  }

  changed(at, object, verb = 'update') {
    return this.add(at, 'action', { id: (this.#ids += 1), verb, object });
  }
}

export const operatorHistory = (start) =>
  new OperatorHistory({ operators: [STORE], callsRecorded: true, drainPodsPerSecond: 25, ...start });
