import { type DeviceId, formatDevice, maySelect } from '../kubernetes/device.js';
import { formatTaint, sameTaint, type Taint } from '../kubernetes/taint.js';
import type { ChangeTimes } from './change-times.js';
import type {
  ClaimEntry,
  DeviceEntry,
  DeviceResource,
  DeviceTaint,
  SliceEntry,
  TaintDeviceAction,
  TaintRuleEntry,
} from './device-entries.js';
import type { DeviceInterval, DeviceLife, DeviceUse } from './device-lives.js';
import type { ActionEntry } from './entry.js';
import { LONG_AGO, type PodLife } from './lives.js';
import type { PodEntry } from './object-entries.js';
import type { Span } from './span.js';

/** `timeAdded` is rounded down to a whole second. */
export const TIME_ADDED_PRECISION_MS = 1000;

/** How far two readings of one machine's clocks may differ. */
const CLOCK_ERROR_MS = 10;

interface Change {
  when: Span;
  ours: boolean;
  user?: string;
}

/** A taint that a slice or a rule puts on a device, with the write that last showed it. */
interface Source extends Pick<DeviceInterval, 'by' | 'rule' | 'className' | 'optional'> {
  taint: DeviceTaint;
  written: Change;
}

/** The devices of a timeline, with the stays of their taints and the pods that use them. */
export class DeviceIndex {
  /** By `driver/pool/device`. */
  readonly all = new Map<string, DeviceLife>();
  readonly slices = new Map<string, SliceEntry & { written: Change }>();
  readonly rules = new Map<string, TaintRuleEntry & { written: Change }>();
  /** By `namespace/name`. */
  readonly claims = new Map<string, ClaimEntry>();
  /** Every entry that it was given, in order. */
  readonly entries: DeviceEntry[] = [];
  unread: readonly DeviceResource[] = [];
  /** When a taint last came, on any device. */
  lastTaintAt?: number;

  readonly #usesByPod = new Map<string, DeviceUse[]>();
  /** By claim: the UIDs of the pods that it is reserved for. */
  readonly #users = new Map<string, Set<string>>();
  /** By claim: the PodGroup of each pod that is in one and names this claim, by UID. */
  readonly #groupMembers = new Map<string, Map<string, string>>();
  readonly #keys = new WeakMap<DeviceInterval, string>();

  constructor(private readonly times: ChangeTimes) {}

  /** Whether the history has devices, and all that tells when their pods are due. */
  get areJudged(): boolean {
    return this.entries.length > 0 && this.unread.length === 0;
  }

  named(id: DeviceId): DeviceLife | undefined {
    return this.all.get(formatDevice(id));
  }

  /** Those that have ended too. */
  usesOf({ uid }: Pick<PodLife, 'uid'>): readonly DeviceUse[] {
    return this.#usesByPod.get(uid) ?? [];
  }

  acted(action: ActionEntry): void {
    if (action.verb === 'taint-device') this.times.own.sent(`${action.by} ${action.driver}/${action.pool}`, action);
  }

  saw(entry: DeviceEntry): void {
    this.entries.push(entry);
    if (entry.type === 'slice') this.#sawSlice(entry);
    else if (entry.type === 'taint-rule') this.#sawRule(entry);
    else if (entry.type === 'claim') this.#sawClaim(entry);
    else if (entry.type === 'devices-unread') this.unread = entry.resources;
  }

  /** A claim that is reserved for a PodGroup does not list its pods. Each of them names the group and the claim. */
  sawPod(entry: PodEntry): void {
    const group = entry.traits?.group;
    if (!group) return;
    for (const claim of group.claims.map((name) => `${entry.namespace}/${name}`)) {
      const members = this.#groupMembers.get(claim) ?? new Map<string, string>();
      this.#groupMembers.set(claim, members.set(entry.uid, group.name));
      this.#updateUses(claim, entry);
    }
  }

  #sawSlice(entry: SliceEntry): void {
    const { name, driver, pool, devices, gone } = entry;
    const former = this.slices.get(name)?.devices ?? [];
    const listed = (list: typeof devices) =>
      list.flatMap((device) => (device.taints ?? []).map((taint) => ({ device: device.name, taint })));
    const written = this.#changeOf(entry, { by: 'driver', driver, pool }, listed(former), listed(gone ? [] : devices));
    if (gone) this.slices.delete(name);
    else this.slices.set(name, { ...entry, written });
    for (const device of devices) this.#deviceOf({ driver, pool, device: device.name }, written);
    for (const device of this.all.values())
      if (device.driver === driver && device.pool === pool) this.#update(device, written);
  }

  #sawRule(entry: TaintRuleEntry): void {
    const [former, next] = [this.rules.get(entry.name), entry.gone ? undefined : entry];
    const listed = (rule?: TaintRuleEntry) =>
      rule?.taint ? [{ device: rule.selector?.device, taint: rule.taint }] : [];
    const written = this.#changeOf(entry, { by: 'rule', ...entry.selector }, listed(former), listed(next));
    if (next) this.rules.set(entry.name, { ...next, written });
    else this.rules.delete(entry.name);
    for (const device of this.all.values())
      if (maySelect(former?.selector, device) || maySelect(next?.selector, device)) this.#update(device, written);
  }

  #sawClaim(entry: ClaimEntry): void {
    const claim = `${entry.namespace}/${entry.name}`;
    if (entry.gone) this.claims.delete(claim);
    else this.claims.set(claim, entry);
    this.#updateUses(claim, entry);
  }

  #updateUses(claim: string, { at, from, initial }: ClaimEntry | PodEntry): void {
    const when = initial ? { ...LONG_AGO, to: at } : this.times.foreign(at, from);
    const { devices = [], reservedFor = [], reservedForGroups, forExtendedResource } = this.claims.get(claim) ?? {};
    const members = [...(this.#groupMembers.get(claim) ?? [])].filter(([, group]) =>
      reservedForGroups?.includes(group),
    );
    const before = this.#users.get(claim) ?? new Set();
    const after = new Set(devices.length > 0 ? [...reservedFor, ...members.map(([uid]) => uid)] : []);
    this.#users.set(claim, after);

    for (const uid of [...before].filter((one) => !after.has(one)))
      for (const use of this.usesOf({ uid })) if (use.claim === claim) use.until ??= when;
    for (const uid of [...after].filter((one) => !before.has(one))) {
      const uses = devices.map(({ className, tolerations, allocatedTolerations, ...id }): DeviceUse => {
        const device = this.#deviceOf(id, { when, ours: false });
        return { device, claim, className, tolerations, allocatedTolerations, forExtendedResource, since: when };
      });
      this.#usesByPod.set(uid, [...this.usesOf({ uid }), ...uses]);
    }
  }

  /** When a slice or a rule was written, which is known best where the harness wrote it. */
  #changeOf(
    { at, from, user, initial }: SliceEntry | TaintRuleEntry,
    { by, driver = '', pool = '' }: Pick<TaintDeviceAction, 'by'> & Partial<DeviceId>,
    ...sides: [Listed[], Listed[]]
  ): Change {
    if (initial) return { when: { ...LONG_AGO, to: at }, ours: false };
    const [removed, added] = [without(...sides), without(sides[1], sides[0])];
    const explains = (action: ActionEntry) => {
      if (action.verb !== 'taint-device' || added.length + removed.length === 0) return false;
      const isIn = (taints: Taint[]) => (one: Listed) =>
        (action.device ?? one.device) === one.device && taints.some((taint) => sameTaint(taint, one.taint));
      return added.every(isIn(action.add)) && removed.every(isIn([...action.remove, ...action.add]));
    };
    const own = this.times.own.claim(`${by} ${driver}/${pool}`, at, explains);
    return { when: own ?? this.times.foreign(at, from), ours: !!own, user };
  }

  /** A rule applies to a device that is in use, whether or not a slice still lists it. */
  #deviceOf({ driver, pool, device }: DeviceId, seen: Change): DeviceLife {
    const id = formatDevice({ driver, pool, device });
    let life = this.all.get(id);
    if (!life) {
      life = { id, driver, pool, device, taintIntervals: [], standing: [], unlisted: [] };
      this.all.set(id, life);
      this.#update(life, seen, true);
    }
    return life;
  }

  #update(device: DeviceLife, change: Change, isNew = false): void {
    const sources = new Map([...this.#fromSlices(device, change), ...this.#fromRules(device)].map(keyed));
    const order = this.entries.length;
    for (const interval of device.standing) {
      if (sources.delete(this.#keys.get(interval) ?? '')) continue;
      Object.assign(interval, { removed: change.when, removedIn: order, removedByUs: change.ours });
      if (change.user) interval.removedBy = change.user;
    }
    device.standing = device.standing.filter(({ removed }) => !removed);

    for (const [key, { taint, written, ...source }] of sources) {
      const { when: arrived, ours, user } = isNew ? written : change;
      const interval: DeviceInterval = {
        ...source,
        taint: { key: taint.key, ...(taint.value && { value: taint.value }), effect: taint.effect, device: device.id },
        arrived,
        arrivedIn: order,
        ours,
        ...(user && { appliedBy: user }),
        countsFrom: timeAddedOf(taint, written.when),
      };
      this.#keys.set(interval, key);
      device.taintIntervals.push(interval);
      device.standing.push(interval);
      if (arrived.from !== -Infinity) this.lastTaintAt = Math.max(this.lastTaintAt ?? 0, arrived.to);
    }
  }

  /** It also notes whether any slice lists the device. */
  #fromSlices(device: DeviceLife, { when }: Change): Source[] {
    const pool = [...this.slices.values()].filter((one) => one.driver === device.driver && one.pool === device.pool);
    const generation = Math.max(...pool.map((slice) => slice.generation));
    const isIt = ({ name }: { name: string }) => name === device.device;
    const slice = pool.find((one) => one.generation === generation && one.devices.some(isIt));
    const gap = device.unlisted.find(({ to }) => to === Infinity);
    if (slice && gap) gap.to = when.to;
    if (!slice && !gap) device.unlisted.push({ from: when.from, to: Infinity });
    if (!slice) return [];
    [device.node, device.slice] = [slice.node, slice.name];
    return (slice.devices.find(isIt)?.taints ?? []).map((taint) => ({ by: 'driver', taint, written: slice.written }));
  }

  #fromRules(device: DeviceLife): Source[] {
    return [...this.rules.values()].flatMap(({ name, selector, taint, written }) =>
      taint && maySelect(selector, device)
        ? {
            by: 'rule',
            rule: name,
            taint,
            written,
            className: selector?.className,
            ...(selector?.byAttributes && { optional: true }),
          }
        : [],
    );
  }
}

interface Listed {
  device?: string;
  taint: DeviceTaint;
}

function without(all: Listed[], others: Listed[]): Listed[] {
  const keyOf = ({ device = '', taint }: Listed) => `${device} ${identityOf(taint)}`;
  const keys = new Set(others.map(keyOf));
  return all.filter((one) => !keys.has(keyOf(one)));
}

function identityOf(taint: DeviceTaint): string {
  return `${formatTaint(taint)} ${taint.timeAdded ?? ''}`;
}

function keyed(source: Source): [string, Source] {
  return [`${source.rule ?? ''} ${identityOf(source.taint)}`, source];
}

/** Where `timeAdded` lies on the history's clock. */
function timeAddedOf({ ageMs, addedAt }: DeviceTaint, written: Span): Span {
  const to = written.to - (ageMs ?? 0);
  const from = ageMs === undefined ? -Infinity : written.from - ageMs - TIME_ADDED_PRECISION_MS;
  // The machine's clock may have been set in the meantime.
  const isExact = addedAt !== undefined && from - CLOCK_ERROR_MS <= addedAt && addedAt <= to + CLOCK_ERROR_MS;
  return isExact ? { from: addedAt - CLOCK_ERROR_MS, to: addedAt } : { from, to };
}
