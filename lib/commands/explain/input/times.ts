import type { Span } from '../../../model/history/span.js';

const TO_THE_SECOND = '2026-03-01T12:00:00'.length;
const [ZERO, NINE] = [0x30, 0x39];

/** A log has many entries in each second, and `Date.parse` is slow. */
const last = { second: '', zone: '', ms: NaN };

/** Reads RFC 3339, with the microseconds that `Date` drops. */
export function timeOf(text: unknown): number | undefined {
  if (typeof text !== 'string' || (text[10] !== 'T' && text[10] !== ' ')) return undefined;
  let [end, micros] = [TO_THE_SECOND, 0];
  if (text[end] === '.') {
    for (
      let code, unit = 100_000;
      (code = text.charCodeAt(++end)) >= ZERO && code <= NINE;
      unit = Math.trunc(unit / 10)
    )
      micros += (code - ZERO) * unit;
  }
  const [second, zone] = [text.slice(0, TO_THE_SECOND), text.slice(end)];
  // With no zone, it would be read in that of this machine.
  if (!zone) return undefined;
  if (second !== last.second || zone !== last.zone)
    Object.assign(last, { second, zone, ms: Date.parse(second + zone) });
  // Go writes the year 1 for a time that is not set.
  return last.ms > 0 ? last.ms + micros / 1000 : undefined;
}

export function including(span: Span | undefined, at: number): Span {
  return { from: Math.min(span?.from ?? at, at), to: Math.max(span?.to ?? at, at) };
}

const GO_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ([-+]\d\d)(\d\d) /;

/** A line of a must-gather's file `timestamp`: `2021-08-03 12:11:56.91501602 +0200 CEST m=+1.65`. */
export function timeOfCollection(line: string): number | undefined {
  const [, day, time = '', hours = '', minutes = ''] = GO_TIME.exec(line) ?? [];
  return day ? timeOf(`${day}T${time}${hours}:${minutes}`) : undefined;
}
