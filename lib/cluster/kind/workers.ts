import { readFileSync } from 'node:fs';

/** What a machine can give to kind's nodes. */
export interface Machine {
  freeBytes: number;
  inotifyInstances: number;
  inotifyWatches: number;
}

/** Enough for every scenario of the catalogue. */
const FEWEST_WORKERS = 2;
/** The most that has been tried. */
const MOST_WORKERS = 8;
const GIB = 2 ** 30;

/** Nothing, if the nodes run in a virtual machine whose limits cannot be read from here. */
export function thisMachine(): Machine | undefined {
  try {
    const limit = (name: string) => Number(readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8'));
    return {
      freeBytes: process.availableMemory(),
      inotifyInstances: limit('max_user_instances'),
      inotifyWatches: limit('max_user_watches'),
    };
  } catch {
    return undefined;
  }
}

/** How many workers to create for scenarios that could keep `useful` of them busy, and why. */
export function chooseWorkers(machine: Machine | undefined, useful: number): { workers: number; reason: string } {
  if (!machine) return { workers: FEWEST_WORKERS, reason: "the container engine's limits are unknown" };
  const { freeBytes, inotifyInstances, inotifyWatches } = machine;
  // Each limit first sets aside a share for the control plane and for the machine's other programs.
  const limits: [number, string][] = [
    [useful, 'the scenarios can use no more'],
    [MOST_WORKERS, 'that is the most by default'],
    [(freeBytes - 3 * GIB) / (0.5 * GIB), `${(freeBytes / GIB).toFixed(1)} GiB of memory is free`],
    [(inotifyInstances - 64) / 24, `fs.inotify.max_user_instances is ${inotifyInstances}`],
    [(inotifyWatches - 4096) / 2048, `fs.inotify.max_user_watches is ${inotifyWatches}`],
  ];
  const [most, reason] = limits.reduce((tightest, limit) => (limit[0] < tightest[0] ? limit : tightest));
  return { workers: Math.max(FEWEST_WORKERS, Math.floor(most)), reason };
}
