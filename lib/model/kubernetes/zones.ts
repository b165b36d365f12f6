import type { Labels } from './selector.js';

export const ZONE = 'topology.kubernetes.io/zone';

/** The name of a scenario's namespace, which is the zone of its failing nodes if their pool has none. */
const MADE_UP = /^evictest-[0-9a-f]{8}-\d+$/;

/** Kubernetes' own label, its older name, or a CSI driver's, such as `topology.ebs.csi.aws.com/zone`. */
export function isZoneKey(key: string): boolean {
  return key.endsWith('/zone');
}

/** A node's zone labels, Kubernetes' own first. The zone that only keeps a scenario's failing nodes apart is none. */
export function zoneLabelsOf(labels: Labels): [key: string, zone: string][] {
  const isUsual = (key: string) => Number(key === ZONE);
  return Object.entries(labels)
    .filter(([key, value]) => isZoneKey(key) && !MADE_UP.test(value))
    .sort(([a], [b]) => isUsual(b) - isUsual(a));
}
