import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { evictest, folderWith, ROOT } from '../support/cli.js';

const fileOf = (name) => join(ROOT, 'test/fixtures/corpus', `${name}.json.br`);

/** What was recorded in each part, and with which command. An incident is the audit log of that command. */
export const PARTS = {
  'nightly-1.32.3': { args: ['run', '--suite', 'nightly', '--kubernetes', '1.32.3'] },
  'nightly-1.34.3': { args: ['run', '--suite', 'nightly', '--kubernetes', '1.34.3'] },
  'hunt-controller': { args: ['hunt', '--seed', '1', '--kubernetes', '1.32.3'] },
  'hunt-devices': { args: ['hunt', '--seed', '1', '--devices'] },
  'hunt-operator': { args: ['hunt', '--seed', '1', '--operator', 'store'], plant: 'untaint-ignored' },
  'incident-races': { args: ['run', 'failed-delete', 'stale-node-watch', 'retaint'], auditedOn: '1.32.3' },
  'incident-drains': {
    args: ['run', 'drain-paced', 'second-taint-shorter', 'deployment-replaced'],
    auditedOn: '1.34.3',
  },
};

/** Its `files` by name, and the `results` that they gave. */
export const readPart = (name) => JSON.parse(brotliDecompressSync(readFileSync(fileOf(name))));

export function writePart(name, part) {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(fileOf(name), brotliCompressSync(JSON.stringify(part), { params }));
}

/** The results of `judge` or `explain`, without what depends on the folder or the day. */
export async function resultsOf(name, files) {
  const command = PARTS[name].auditedOn ? ['explain', '--kubernetes', PARTS[name].auditedOn] : ['judge'];
  const { run, all } = await evictest([...command, ...Object.keys(files)], { cwd: folderWith(files) });
  if (!run || run.errors.length > 0) throw new Error(all);
  return run.results.map((result) => ({ ...result, replay: '', history: '', steps: '' }));
}

/** A later release may add fields. */
export function withFieldsOf(stored, today) {
  if (Array.isArray(stored) && Array.isArray(today)) return today.map((one, index) => withFieldsOf(stored[index], one));
  if (!stored || !today || typeof stored !== 'object') return today;
  return Object.fromEntries(Object.keys(stored).map((field) => [field, withFieldsOf(stored[field], today[field])]));
}
