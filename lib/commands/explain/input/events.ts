import { DELETED_POD } from '../../../kube/recorder/events.js';
import type { JsonObject } from '../../../input/json.js';
import { EVENT_REASONS } from './audit-filter.js';
import { numberAt, textAt } from './objects.js';
import type { EventRecord, Source } from './records.js';
import { timeOf } from './times.js';

/** An Event's own times are cut to the second. */
const PRECISION_MS = 1000;

export function lastTimeOf(event: JsonObject): number | undefined {
  const last = textAt(event, 'series', 'lastObservedTime') ?? event.lastTimestamp ?? event.deprecatedLastTimestamp;
  return timeOf(last) ?? firstTimeOf(event);
}

function firstTimeOf(event: JsonObject): number | undefined {
  const first = event.firstTimestamp ?? event.deprecatedFirstTimestamp ?? event.eventTime;
  const stated = timeOf(first) ?? timeOf(textAt(event, 'metadata', 'creationTimestamp'));
  // Its name ends with its first time, in hexadecimal nanoseconds.
  const digits = /\.([\da-f]{16})$/.exec(textAt(event, 'metadata', 'name') ?? '')?.[1];
  const exact = digits === undefined ? undefined : Number(BigInt(`0x${digits}`) / 1000n) / 1000;
  return exact !== undefined && Math.abs(exact - (stated ?? exact)) <= PRECISION_MS ? exact : stated;
}

/** The Events that matter, of both API groups, in each state that a file shows. */
export class Events {
  readonly #states: { name: string; record: EventRecord }[] = [];

  /** `sentAt` is when an audit log shows this state being written. Answers whether the Event is kept. */
  saw(event: JsonObject, source: Source, sentAt?: number): boolean {
    const [reason = '', firstAt] = [textAt(event, 'reason'), firstTimeOf(event)];
    if (!EVENT_REASONS.includes(reason) || firstAt === undefined) return false;
    const about = (field: string) => textAt(event.involvedObject ?? event.regarding, field);
    const message = textAt(event, 'message') ?? textAt(event, 'note') ?? '';
    const count = numberAt(event, 'series', 'count') ?? numberAt(event, 'count') ?? numberAt(event, 'deprecatedCount');
    const statedAt = lastTimeOf(event) ?? firstAt;
    const isFresh = sentAt !== undefined && sentAt >= statedAt && sentAt < statedAt + PRECISION_MS;
    const lastAt = (count ?? 1) > 1 ? Math.max(firstAt, isFresh ? sentAt : statedAt) : firstAt;
    const deleted = reason === 'SuccessfulDelete' ? DELETED_POD.exec(message)?.[1] : undefined;
    const record: EventRecord = {
      source,
      object: `${about('kind') ?? ''}/${about('name') ?? ''}`,
      namespace: about('namespace'),
      uid: about('uid'),
      reason,
      message,
      deletedPod: deleted && `${about('namespace') ?? ''}/${deleted}`,
      firstAt,
      lastAt,
      count: count ?? 1,
      times: lastAt > firstAt ? [firstAt, lastAt] : [firstAt],
    };
    const name = `${textAt(event, 'metadata', 'namespace') ?? ''}/${textAt(event, 'metadata', 'name') ?? ''}`;
    this.#states.push({ name, record });
    return true;
  }

  /** The last state of each Event in these sources. */
  of(sources: ReadonlySet<Source>): EventRecord[] {
    const byName = new Map<string, EventRecord>();
    for (const { name, record } of this.#states)
      if (sources.has(record.source)) byName.set(name, merged(byName.get(name) ?? record, record));
    return [...byName.values()].sort((a, b) => a.firstAt - b.firstAt);
  }
}

function merged(known: EventRecord, record: EventRecord): EventRecord {
  if (record.count === known.count) return known;
  const times = [...new Set([...known.times, record.lastAt])].sort((a, b) => a - b);
  return { ...(record.count > known.count ? record : known), times };
}
