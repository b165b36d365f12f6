import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { lazily } from '../support/experiments.js';

const PASTED = `steps:
  - kubectl run web --image=example.invalid/a:1
  - kubectl taint node worker-1 a=b:NoExecute
  - expect: evicted
`;
const FILES = {
  'pasted.yaml': PASTED,
  'broken.yaml': PASTED.replace('evicted', 'running\n    for: 3s'),
};
const run = (...args) => evictest(['run', ...args], { cwd: folderWith(FILES), env: { COLUMNS: '' } });

describe('the terminal of a run on several versions', () => {
  const night = lazily(() =>
    run(
      'broken.yaml',
      'pasted.yaml',
      '--suite',
      'races',
      '--grep',
      '^(broken|pasted|lost-eviction:)',
      '--kubernetes',
      '1.32.3,1.34.3',
    ),
  );
  const linesWith = (stdout, words) => stdout.split('\n').filter((line) => line.includes(words));

  it('has the files beside the suite, and one line for a scenario that needs no action', async () => {
    const { stdout, run: written } = await night();
    expect([...new Set(written.results.map(({ id }) => id))], stdout).to.have.members([
      'broken',
      'pasted',
      'lost-eviction',
    ]);
    expect(linesWith(stdout, 'pasted')).to.eql([
      linesWith(stdout, '✓ pass   ').find((line) => line.includes('pasted')),
    ]);
    expect(linesWith(stdout, 'lost-eviction').join()).to.match(/^ +lost-eviction +▲ known +✓ pass$/);
  });

  it('explains a failure once, and breaks every line but a command', async () => {
    const { stdout } = await night();
    expect(linesWith(stdout, '  expected  '), stdout).to.have.length(1);
    expect(stdout.split('\n').filter((line) => line.length > 120 && !line.includes('evictest run'))).to.eql([]);
  });
});

describe('a pasted report that passes', () => {
  it('points to the hunt around it', async () => {
    const { stdout } = await run('pasted.yaml');
    expect(stdout).to.include('evictest hunt pasted.yaml');
  });
});
