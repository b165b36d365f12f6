import type { Subject } from '../../../cluster/relay/held-watches.js';

/** The objects that a fault on a watch is aimed at. */
export interface Watched {
  resource: Subject['resource'];
  /** What the history calls them. */
  name?: string;
  covers: (subject: Subject) => boolean;
}
