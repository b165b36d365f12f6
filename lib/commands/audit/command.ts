import { isatty } from 'node:tty';
import colours from 'picocolors';
import type { Options } from '../../settings/precedence.js';
import { audit, isClean } from './audit.js';
import { gather } from './gather.js';
import { printAudit } from './print.js';

/** Says what a taint would do to each workload. */
export async function auditCommand(options: Options<'audit'>, paths: string[]): Promise<number> {
  const { workloads, question, passedOver, warnings } = await gather(paths, options);
  const found = audit(workloads, question);
  const result = { ...found, passedOver, warnings: [...new Set([...warnings, ...found.warnings])] };
  // Left alone, picocolors colours a pipe wherever CI is set.
  const ofOutput = colours.createColors(isatty(1) && colours.isColorSupported);
  process.stdout.write(options.json ? `${JSON.stringify(result, null, 2)}\n` : printAudit(result, question, ofOutput));
  return isClean(result) ? 0 : 1;
}
