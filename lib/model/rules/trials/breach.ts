import type { PodLife } from '../../history/lives.js';

/** The kinds of violation that only a trial has. */
export const BREACHES = ['different-end', 'wrong-object', 'cancelled', 'left-behind', 'crashed', 'restless'] as const;

/** How a trial broke one of its rules. */
export interface Breach {
  kind: (typeof BREACHES)[number];
  /** What tells its cause from others of its kind, such as `evict pods`. It has no object's name. */
  about: string;
  expected: string;
  observed: string;
  at: number;
  pod?: PodLife;
}
