import type { Place } from '../../../history/rehearsal.js';
import type { KubeObject } from '../../../input/objects.js';

/** An object of the user's. */
export interface Item {
  object: KubeObject;
  place: Place;
  /** A cluster has stored it. Otherwise it is a manifest, as somebody wrote it. */
  isStored: boolean;
}

/** What a rehearsal is given. Of two objects with one name, the later counts. */
export interface Source {
  items: Item[];
  /** The kinds that could not be read from a cluster, each with the cause. */
  unread: Map<string, string>;
  /** Only the pods of one namespace could be read from a cluster. */
  lacksOtherPods?: boolean;
  /** Of a cluster's API server. */
  version?: string;
  remarks: string[];
}
