import { parseTaint } from '#lib/model/kubernetes/taint.js';
import { parseToleration } from '#lib/model/kubernetes/toleration.js';
import { HistoryBuilder } from '../support/history.js';

const POOL = { driver: 'gpu.example.com', pool: 'n1' };
export const DEVICES = ['gpu-0', 'gpu-1', 'gpu-2'];

/** A history with three devices on node n1. The cluster's clock shows a whole second whenever the history's does. */
class DeviceHistory extends HistoryBuilder {
  #ids = 10_000;
  #generation = 1;
  #inSlice = new Map(DEVICES.map((name) => [name, []]));
  #rules = new Map();
  #claims = new Map();

  constructor(start) {
    super(start);
    this.hasOurClock = (start?.cluster ?? 'embedded') === 'embedded';
    this.slice(0, { initial: true });
  }

  slice(at, fields = {}) {
    const devices = [...this.#inSlice].map(([name, taints]) => ({ name, taints }));
    return this.add(at, 'slice', {
      name: 'slice',
      ...POOL,
      node: 'n1',
      generation: this.#generation,
      devices,
      ...fields,
    });
  }

  /** With a trailing dash, it removes the taint. The watch shows either 20 ms later. */
  taintDevice(at, text, { device = 'gpu-0', by = 'rule', ageMs = 0, selector } = {}) {
    const [plain, isRemoval] = [parseTaint(text.replace(/-$/, '')), text.endsWith('-')];
    const addedAt = Math.floor((at + 5) / 1000) * 1000 - ageMs;
    const taint = { ...plain, timeAdded: `${addedAt}`, ageMs, ...(this.hasOurClock && { addedAt }) };
    const id = (this.#ids += 1);
    const change = isRemoval ? { add: [], remove: [plain] } : { add: [plain], remove: [] };
    this.add(at, 'action', { id, verb: 'taint-device', ...POOL, device, by, ...change }).add(at + 10, 'ack', { id });
    if (by === 'driver') {
      const others = this.#inSlice.get(device).filter(({ key }) => key !== plain.key);
      this.#inSlice.set(device, isRemoval ? others : [...others, taint]);
      this.#generation += 1;
      return this.slice(at + 20);
    }
    const name = `${device}-${plain.key}`;
    if (!isRemoval) this.#rules.set(name, { name, selector: { ...POOL, device, ...selector }, taint });
    return this.add(at + 20, 'taint-rule', { ...this.#rules.get(name), ...(isRemoval && { gone: true }) });
  }

  touchRule(at, name = 'gpu-0-a') {
    return this.add(at, 'taint-rule', this.#rules.get(name));
  }

  /** A pod, and 40 ms later its claim. The tolerations are the claim's. A claim that is there already is shared. */
  user(
    at,
    uid,
    tolerates = [],
    { devices = ['gpu-0'], claim = uid, copied = true, podTolerates, className, ofClaim, ...options } = {},
  ) {
    const tolerations = tolerates.map(parseToleration);
    const allocated = devices.map((device) => ({
      ...POOL,
      device,
      className,
      tolerations,
      ...(!copied && { allocatedTolerations: [] }),
    }));
    const before = this.#claims.get(claim) ?? { name: claim, namespace: 'test', devices: allocated, reservedFor: [] };
    this.#claims.set(claim, { ...before, reservedFor: [...before.reservedFor, uid], ...ofClaim });
    return this.pod(at, uid, podTolerates, options).add(at + 40, 'claim', this.#claims.get(claim));
  }

  release(at, uid, claim = uid) {
    const before = this.#claims.get(claim);
    this.#claims.set(claim, { ...before, reservedFor: before.reservedFor.filter((one) => one !== uid) });
    return this.add(at, 'claim', this.#claims.get(claim));
  }

  byDevice(at, uid) {
    return this.evicted(at, uid, { disruption: 'DeletionByDeviceTaintManager' });
  }

  byNode(at, uid) {
    return this.evicted(at, uid, { disruption: 'DeletionByTaintManager' });
  }

  holdWatch(from, to, resource, name) {
    const fields = {
      id: (this.#ids += 1),
      fault: 'hold-watch',
      target: `the watch of ${resource}`,
      aim: { resource, name },
    };
    for (const [at, state] of [
      [from, 'armed'],
      [from, 'fired'],
      [to, 'ended'],
    ])
      this.add(at, 'fault', { ...fields, state });
    return this;
  }

  /** A DELETE by the device taint controller. */
  call(at, name, repliedAt, status = 200) {
    const id = (this.#ids += 1);
    const call = { id, method: 'DELETE', resource: 'pods', name, by: 'device-taint-controller' };
    return this.add(at, 'call', call).add(repliedAt, 'reply', { id, status });
  }
}

export const deviceHistory = (start) => new DeviceHistory(start);
