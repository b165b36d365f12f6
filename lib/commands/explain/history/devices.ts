import type { DeviceTaint } from '../../../model/history/device-entries.js';
import { groupBy } from '../../../support/group-by.js';
import type { Offsets } from '../clocks.js';
import { isDeviceResource } from '../input/audit-filter.js';
import type { AuditedRequest, DeviceRecord, DeviceState, Evidence } from '../input/records.js';
import { succeeded } from '../input/requests.js';
import { inOrder, SECOND_MS, type Observation, spanOf } from './observations.js';

type DeviceObservation = Observation<DeviceRecord> & { request: AuditedRequest };

/** The entries of the slices, rules, claims and classes, and how far they can be trusted. */
export interface DeviceFacts {
  entries: (DeviceState & { from: number; at: number; user: string; gone?: true })[];
  /** By `resource/namespace/name`. Its time is that of its request, or else the one in the object. */
  creations: Map<string, { at: number; isLogged: boolean }>;
  /** The writes whose outcome the log does not show. Only those of claims have a namespace. */
  unknown: (Pick<AuditedRequest, 'resource' | 'namespace'> & { at: number })[];
}

export function deviceFactsOf({ requests }: Evidence, offsets: Offsets): DeviceFacts {
  const facts: DeviceFacts = { entries: [], creations: new Map(), unknown: [] };
  const observations: [string, DeviceObservation][] = [];
  for (const request of requests.filter(({ resource }) => isDeviceResource(resource))) {
    const { resource, namespace, name, verb, status = 500, devices } = request;
    const { from, to: at } = spanOf(request, offsets);
    const see = (named: string, record?: DeviceRecord) =>
      observations.push([`${resource}/${namespace ?? ''}/${named}`, { from, at, request, record }]);
    if (devices) for (const record of devices) see(record.state.name, record);
    else if (succeeded(request) && name && verb === 'delete') see(name);
    else if (succeeded(request) && name && resource === 'deviceclasses')
      see(name, { state: { type: 'device-class', name } });
    else if (resource !== 'deviceclasses' && (succeeded(request) || status >= 500))
      facts.unknown.push({ resource, namespace, at: from });
  }
  for (const [key, own] of groupBy(observations, ([key]) => key))
    addObject(facts, key, inOrder(own.map(([, observation]) => observation)));
  return facts;
}

/** The objects that had one name, in order. */
function addObject({ entries, creations, unknown }: DeviceFacts, key: string, observations: DeviceObservation[]): void {
  let last: DeviceRecord | undefined;
  for (const { from, at, request, record = last } of observations) {
    const { verb, user, resource, namespace } = request;
    if (!record) {
      if (resource !== 'deviceclasses') unknown.push({ resource, namespace, at: from });
      continue;
    }
    const isNew = !last || last.uid !== record.uid;
    // A name that was used again is known only as well as the worst of its objects.
    if (isNew && verb !== 'create') creations.set(key, { at: record.createdAt ?? -Infinity, isLogged: false });
    else if (!creations.has(key)) creations.set(key, { at: from, isLogged: true });
    const isGone = !record.hasFinalizers && (verb.startsWith('delete') || !!record.isDeleting);
    // A write that changes nothing keeps the version, and no watch shows it.
    const isChanged = isNew || record.resourceVersion === undefined || record.resourceVersion !== last?.resourceVersion;
    if (isGone || isChanged)
      entries.push({ ...withAges(record.state, at), from, at, user, ...(isGone && { gone: true }) });
    last = record;
  }
}

/** The ages in an object come from its `managedFields`, which an audit policy may omit. The log has the time of the write. */
function withAges(state: DeviceState, writtenAt: number): DeviceState {
  const aged = (taint: DeviceTaint): DeviceTaint =>
    taint.timeAdded
      ? { ...taint, ageMs: Math.floor(writtenAt / SECOND_MS) * SECOND_MS - Date.parse(taint.timeAdded) }
      : taint;
  if (state.type === 'taint-rule') return { ...state, taint: state.taint && aged(state.taint) };
  if (state.type !== 'slice') return state;
  return { ...state, devices: state.devices.map(({ name, taints }) => ({ name, taints: taints?.map(aged) })) };
}
