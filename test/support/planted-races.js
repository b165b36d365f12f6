import { join } from 'node:path';
import { evictest } from './cli.js';
import { binariesWithFault } from './plant.js';

/** The results of a run on the embedded cluster, so with the relay. Without a fault, the controller is the real one. */
export async function resultsWith(fault, args, version = '1.34.3') {
  const planted = fault ? ['--binaries', await binariesWithFault(fault, version)] : [];
  const { run, all, out } = await evictest(['run', ...args, '--kubernetes', version, ...planted]);
  if (!run?.results.length) throw new Error(`Nothing ran:\n${all}`);
  return run.results.map((result) => ({ ...result, history: join(out, result.history) }));
}
