import { expect } from 'chai';
import { load } from 'js-yaml';
import { KNOWN_ISSUES } from '#lib/model/known-issues.js';
import { evictest, folderWith } from '../support/cli.js';
import { NIGHTLY } from '../support/experiments.js';
import { read } from './pages.js';

const PAGE = read('docs/contributing/bug-reports.md');
/** Their texts say that one run may not show them. */
const BY_CHANCE = ['evictest/namesake-during-delete', 'evictest/hidden-device-taint'];

describe('the bugs that are ready to report', () => {
  it('are all those with no upstream report', () => {
    for (const { id } of KNOWN_ISSUES) if (id.startsWith('evictest/')) expect(PAGE).to.include(id);
  });

  it('each show with the steps of their text', async () => {
    const every = [...PAGE.split('\n## Not yet recognised')[0].matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, text]) => [load(text).provokes, text]);
    const texts = NIGHTLY ? every : every.filter(([id], index) => index < 2 || BY_CHANCE.includes(id));
    const nameOf = (id) => id.replace('evictest/', '');
    const files = Object.fromEntries(texts.map(([id, text]) => [`${nameOf(id)}.yaml`, text]));
    const { results, all, exitCode } = await evictest(['run', '.'], { cwd: folderWith(files) });
    const shown = texts.map(([id]) => id).filter((id) => results[nameOf(id)].knownIssue === id);
    expect([...new Set([...shown, ...BY_CHANCE])], all).to.have.members(texts.map(([id]) => id));
    expect(exitCode, all).to.equal(0);
  });
});
