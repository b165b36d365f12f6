// Records the parts that are named, or all. With --results, it keeps their files and only stores today's results.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { recordAudited } from '../explain/audited.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';
import { operatorWith, TIMER_BUGS } from '../support/planted-operator.js';
import { PARTS, readPart, resultsOf, writePart } from './corpus.js';

const filesIn = (folder, ending) =>
  Object.fromEntries(
    readdirSync(folder)
      .filter((name) => name.endsWith(ending))
      .map((name) => [name, readFileSync(join(folder, name), 'utf8')]),
  );

async function record({ args, auditedOn, plant }) {
  if (auditedOn) {
    const folder = folderWith();
    await recordAudited(args, auditedOn, folder);
    return { 'audit.log': Object.values(filesIn(folder, '.log')).join('') };
  }
  const limits = args[0] === 'hunt' ? ['--for', '15s', '--shrink-for', '0'] : [];
  const { out } = await evictest([...args, ...limits], plant && { cwd: operatorWith(TIMER_BUGS[plant]) });
  return filesIn(join(out, 'histories'), '.jsonl');
}

const { values, positionals } = parseArgs({ options: { results: { type: 'boolean' } }, allowPositionals: true });
mkdirSync(join(ROOT, 'test/fixtures/corpus'), { recursive: true });
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const files = values.results ? readPart(name).files : await record(PARTS[name]);
  const results = await resultsOf(name, files);
  writePart(name, { files, results });
  const counts = {};
  for (const { verdict } of results) counts[verdict] = (counts[verdict] ?? 0) + 1;
  console.log(name, counts);
}
