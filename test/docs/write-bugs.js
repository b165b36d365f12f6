// Runs every scenario that provokes a known bug on each version, and rewrites the tables of docs/known-bugs.md.
import { describeFix, KNOWN_ISSUES } from '#lib/model/known-issues.js';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, ROOT } from '../support/cli.js';
import { provokingScenarios } from '../support/provoking.js';

const VERSIONS = ['1.18.8', '1.25.3', '1.29.4', '1.32.3', '1.33.4', '1.34.3'];
const PAGE = join(ROOT, 'docs/known-bugs.md');
const MARK = '<!-- The rest is written by `npm run docs:bugs`. -->';

const scenarios = provokingScenarios().filter(({ id }) => id !== 'lost-eviction-rate');
const { run, all } = await evictest(['run', ...scenarios.map(({ id }) => id), '--kubernetes', VERSIONS.join()]);
if (run.errors.length > 0 || run.results.some(({ verdict }) => !['pass', 'known', 'skipped'].includes(verdict)))
  throw new Error(all);

const row = (cells) => `| ${cells.join(' | ')} |`;
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map(row).join('\n');
const WORDS = { known: '**has it**', pass: 'no', skipped: 'n/a' };
const measured = KNOWN_ISSUES.flatMap((issue) =>
  scenarios
    .filter(({ provokes }) => provokes[0] === issue.id)
    .map(({ id }) => [
      issue.title,
      `\`${id}\``,
      ...VERSIONS.map(
        (version) => WORDS[run.results.find((result) => result.id === id && result.kubernetes === version).verdict],
      ),
    ]),
);
const entries = KNOWN_ISSUES.map((issue) => {
  const { id, title, cause, links, since, basis } = issue;
  const related = links.map((link) => `[#${link.split('/').at(-1)}](${link})`);
  const reports = related.length > 0 ? ` See: ${related.join(', ')}.` : '';
  return `### ${title[0].toUpperCase()}${title.slice(1)}\n\n\`${id}\`: ${since ? `since ${since}, ` : ''}${describeFix(issue)}.${reports}\n\n${cause}\n\nHow the versions are known: ${basis}`;
});

const [introduction] = readFileSync(PAGE, 'utf8').split(MARK);
const parts = [
  '## Measured on the embedded cluster',
  table(['bug', 'scenario', ...VERSIONS], measured),
  '## The bugs',
  ...entries,
];
writeFileSync(PAGE, `${introduction}${MARK}\n\n${parts.join('\n\n')}\n`);
