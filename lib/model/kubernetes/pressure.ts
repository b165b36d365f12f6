import type { Taint } from './taint.js';

export const PRESSURE_NAMES = ['disk-pressure', 'memory-pressure'] as const;
export type Pressure = (typeof PRESSURE_NAMES)[number];

/** The kubelet reports the condition, and the node controller then sets the taint. */
export const PRESSURES: Record<Pressure, { condition: string; resource: string; taint: Taint }> = {
  'disk-pressure': {
    condition: 'DiskPressure',
    resource: 'ephemeral-storage',
    taint: { key: 'node.kubernetes.io/disk-pressure', effect: 'NoSchedule' },
  },
  'memory-pressure': {
    condition: 'MemoryPressure',
    resource: 'memory',
    taint: { key: 'node.kubernetes.io/memory-pressure', effect: 'NoSchedule' },
  },
};

/** The reason in the status of a pod that its kubelet has evicted, or has refused under pressure. */
export const EVICTED = 'Evicted';

export function isPressure(word: string): word is Pressure {
  return Object.hasOwn(PRESSURES, word);
}
