import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stepFile } from '../steps/load.js';
import { evictest, folderWith } from '../support/cli.js';

const timed = (name, seconds, more = 'device: gpu-0') =>
  `{ run: ${name}, ${more}, deviceTolerates: 'x:NoExecute for ${seconds}s' }`;

const FILES = {
  shared: [
    timed('a', 2, 'device: [gpu-0, gpu-1], claim: both'),
    '{ run: b, claim: both }',
    '{ taintDevice: x:NoExecute, device: gpu-1 }',
  ],
  'two-nodes': [
    '{ run: a, device: gpu-0 }',
    '{ run: b, device: gpu-0, node: 2 }',
    '{ taintDevice: x:NoExecute, node: 2, by: driver }',
    '{ expect: evicted, pod: b }',
    '{ expect: running, pod: a }',
  ],
  overwritten: [timed('a', 4), 'taintDevice: x=1:NoExecute', 'wait: 1500ms', 'taintDevice: x=2:NoExecute'],
  reused: [
    '{ run: a, device: gpu-0 }',
    '{ taintDevice: x:NoExecute, by: driver }',
    'wait: gone',
    'taintDevice: x-',
    'wait: budget',
    '{ run: a, device: gpu-0, scheduled: true }',
    'expect: running',
  ],
  recreated: [
    timed('a', 3),
    'recreate: a',
    'touch: slice',
    'touch: claim',
    'touch: pod',
    '{ taintDevice: x:NoExecute, by: driver }',
  ],
  'held-rule': ['{ run: a, device: gpu-0 }', '{ holdWatch: rule, for: 3s }', 'taintDevice: x:NoExecute'],
  'held-slice': [
    '{ run: a, device: gpu-0 }',
    '{ holdWatch: slice, for: 3s }',
    '{ taintDevice: x:NoExecute, by: driver }',
  ],
  'held-delete': ['{ run: a, device: gpu-0 }', '{ holdRequest: DELETE, for: 3s }', 'taintDevice: x:NoExecute'],
};

const MISSPELT = `import { scenario } from 'evictest';
  scenario('misspelt', { needs: { devices: true } }, async (t) => {
    await t.pod({ device: await t.device('gpu-0') });
    await (await t.device('gpu-o')).taint('x:NoExecute');
  });`;

describe('step files with devices, on 1.33.4 with its older API', () => {
  let outcome;
  before(async () => {
    const files = Object.fromEntries(Object.entries(FILES).map(([id, steps]) => [`${id}.yaml`, stepFile(...steps)]));
    files['misspelt.ts'] = MISSPELT;
    outcome = await evictest(['run', ...Object.keys(files), '--kubernetes', '1.33.4'], { cwd: folderWith(files) });
  });
  const entriesOf = (id, type) =>
    readFileSync(join(outcome.out, outcome.results[id].history), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((entry) => entry.type === type);

  it('pass, and evict the pods of the tainted devices', () => {
    const summary = ({ id, verdict, evictions }) => [
      id,
      [verdict, ...evictions.map(({ pod }) => pod).sort()].join(' '),
    ];
    expect(Object.fromEntries(outcome.run.results.map(summary)), outcome.all).to.deep.equal({
      ...Object.fromEntries(Object.keys(FILES).map((id) => [id, 'pass a'])),
      misspelt: 'error',
      shared: 'pass a b',
      'two-nodes': 'pass b',
    });
  });

  it('give a new value the same rule and a new time', () => {
    const [first, second] = entriesOf('overwritten', 'taint-rule');
    expect([second.name, second.taint.value]).to.deep.equal([first.name, '2']);
    expect(Date.parse(second.taint.timeAdded)).to.be.above(Date.parse(first.taint.timeAdded));
  });

  for (const id of ['held-rule', 'held-slice', 'held-delete'])
    it(`delay the eviction in ${id} until the fault has ended`, () => {
      const ended = entriesOf(id, 'fault').find(({ state }) => state === 'ended');
      expect(entriesOf(id, 'pod').find(({ deleting }) => deleting).at).to.be.above(ended.at);
    });

  it('are an error in a script that taints a device with no pod', () => {
    expect(outcome.results.misspelt.reason).to.match(/No pod uses the device gpu-o .*Did you mean "gpu-0"/);
  });
});
