import type { PodLife } from '../../history/lives.js';
import type { Violation } from '../../verdict.js';

/** How a trial broke one of its rules. */
export interface Breach extends Pick<Violation, 'kind' | 'expected' | 'observed'> {
  /** What tells its cause from others of its kind, such as `evict pods`. It has no object's name. */
  about: string;
  at: number;
  pod?: PodLife;
}
