import { tethered } from '#lib/cluster/tether.js';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { evictest, folderWith, MAIN } from '../support/cli.js';

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

/**
 * Runs the command, and adds its own peak memory and CPU time, without the control plane's. The peak is read from /proc,
 * because the `maxRSS` of a new process starts at the size of the process that started it.
 */
export async function profiled(args) {
  const probe = `
    import { readFileSync, writeFileSync } from 'node:fs';
    const usage = () => ({ ...process.cpuUsage(), status: readFileSync('/proc/self/status', 'utf8') });
    process.on('exit', () => writeFileSync(new URL('usage.json', import.meta.url), JSON.stringify(usage())));`;
  const folder = folderWith({ 'probe.mjs': probe });
  const outcome = await evictest(args, { program: ['--import', join(folder, 'probe.mjs'), MAIN] });
  const { user, system, status } = JSON.parse(readFileSync(join(folder, 'usage.json'), 'utf8'));
  return { ...outcome, megabytes: Math.round(/VmHWM:\s*(\d+)/.exec(status)[1] / 1024), cpuMs: (user + system) / 1000 };
}

/** With an endless loop on every core meanwhile. */
export async function underLoad(work) {
  const loops = Array.from({ length: availableParallelism() }, () =>
    tethered('sh', ['-c', 'while :; do :; done'], { reject: false }),
  );
  try {
    return await work();
  } finally {
    for (const loop of loops) loop.kill();
  }
}
