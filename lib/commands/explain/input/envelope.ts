import type { JsonObject } from '../../../input/json.js';
import type { AuditSource } from './records.js';

/** Who wrote an entry, as far as its envelope says. */
export type Origin = Pick<AuditSource, 'envelope' | 'cluster' | 'server'>;

/** An audit entry or a line of a log, taken out of a cloud's envelope. */
export interface Unwrapped extends Origin {
  /** Some exports have parsed a line that is JSON. */
  content: string | JsonObject;
  sentAt?: number;
}

/** Two clusters may have a server of one name. */
export function keyOf({ cluster, server }: Pick<Origin, 'cluster' | 'server'>): string | undefined {
  return cluster ? `${cluster} ${server ?? ''}` : server;
}

/** Such as `acme/us-east1/prod`: the name comes last, after as much of its project and place as the export has. */
export function clusterNamed(name: string | undefined, ...place: (string | undefined)[]): string | undefined {
  return name ? [...place, name].filter(Boolean).join('/') : undefined;
}

/** Whether `full` is that cluster, perhaps with more of its place. */
export function isNamedBy(full: string, part: string): boolean {
  return `/${full}`.endsWith(`/${part}`);
}
