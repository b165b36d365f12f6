import { inSeconds } from '../../support/duration.js';
import type { Clock } from '../../support/moments.js';

export type BarKind =
  | 'taint'
  | 'soft-taint'
  | 'window'
  | 'withdrawn'
  | 'expected'
  | 'pending'
  | 'running'
  | 'overdue'
  | 'fault'
  | 'stall'
  | 'unready'
  | 'terminating'
  | 'drain'
  | 'refused'
  | 'ready'
  | 'below-budget';
export type PointKind = 'evicted' | 'wrong' | 'deleted' | 'event' | 'api-evicted' | 'finished';

export interface Mark {
  kind: BarKind | PointKind;
  from: number;
  /** Absent for a point. */
  to?: number;
  /** Of the full height of a bar, from 0 to 1. */
  share?: number;
  /** Written beside it if there is room. */
  label?: string;
  detail: string;
}

export interface Lane {
  kind: 'workload' | 'node' | 'device' | 'pod' | 'other';
  name: string;
  /** In the order in which they are painted. */
  marks: Mark[];
}

export const MOST_MARKS = 100;

export function between(from: number, to: number, clock: Clock = inSeconds): string {
  return `from ${clock(from)} to ${clock(to)}`;
}
