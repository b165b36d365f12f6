import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, load } from 'js-yaml';
import { evictest } from './cli.js';
import { operatorWith } from './planted-operator.js';

const LEAVES = `nodes: 2
steps:
  - run: store-0
    labels: { app: store }
  - taint: storage/failed:NoSchedule
  - expect: gone
    within: 6s
`;

/** A copy of the example operator with these edits, with nothing that describes its timer, and with `leaves.yaml`. */
export function withoutEvicts(edits) {
  const folder = operatorWith(edits);
  const settings = load(readFileSync(join(folder, 'evictest.yaml'), 'utf8'));
  for (const operator of settings.operators) delete operator.evicts;
  writeFileSync(join(folder, 'evictest.yaml'), dump(settings));
  writeFileSync(join(folder, 'leaves.yaml'), LEAVES);
  return folder;
}

/** Hunts in the operator of such a folder. */
export async function huntAround(cwd, flags = []) {
  const hunted = await evictest(['hunt', 'leaves.yaml', '--operator', 'store', ...flags], { cwd });
  const trials = hunted.run?.results.filter(({ mode }) => mode === 'hunt') ?? [];
  return { ...hunted, trials, perHour: Number(/^Ran .* (\d+) an hour/m.exec(hunted.stdout)?.[1]) };
}

/** The arguments of a replay command, whose only quotes are around the fault. */
export function argumentsOf(replay) {
  return [...replay.matchAll(/'([^']*)'|(\S+)/g)].map(([, quoted, plain]) => quoted ?? plain).slice(1);
}
