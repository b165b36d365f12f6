import { findBinaries } from '#lib/cluster/embedded/binaries/find.js';
import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stepFile } from '../steps/load.js';
import { evictest, folderWith, processesWith, start } from '../support/cli.js';
import { installKubectl } from '../support/kubectl.js';
import { controllerManagerAt, drainerWith, STREAMED_LISTS } from './programs.js';

const SETTINGS = {
  apiServerFlags: STREAMED_LISTS,
  // So a pod that goes for a NoExecute taint can only have been deleted by the operator.
  controllerManagerFlags: ['--controllers=*,-taint-eviction-controller'],
  operators: [
    { name: 'manager', run: ['./manager.sh'], evicts: [{ taint: 'broken:NoExecute', after: '2s' }] },
    {
      name: 'drainer',
      run: ['./drainer.sh'],
      evicts: [{ taint: 'drain:NoSchedule', after: '0s', selector: 'app=drained' }],
    },
    { name: 'deployed', evicts: [{ taint: 'absent:NoSchedule', after: '1s' }] },
  ],
};

const tolerating = (name) => `{ run: ${name}, tolerates: 'broken:NoExecute for 2s' }`;

const SCENARIOS = {
  'manager.yaml': stepFile(
    tolerating('request'),
    tolerating('reply'),
    '{ holdRequest: DELETE, pod: request, of: manager, for: 300ms }',
    '{ holdReply: DELETE, pod: reply, of: manager, for: 300ms }',
    '{ holdWatch: node, of: manager, for: 300ms }',
    'taint: broken:NoExecute',
    '{ wait: released, fault: holdRequest }',
    '{ wait: released, fault: holdReply }',
    '{ cutWatch: pods, of: manager }',
    tolerating('after-cut'),
    '{ wait: evicted, pod: after-cut }',
    tolerating('after-restart'),
    '{ restart: controller, of: manager }',
  ),
  'drainer.ts': `import { expect, scenario } from 'evictest';
    scenario('drainer', { needs: { faults: true, operators: ['manager', 'drainer'] } }, async (t) => {
      const [node, faults] = [await t.node(), t.faults.of('drainer')];
      const pod = await t.pod({ name: 'drained', labels: { app: 'drained' } });
      await faults.cutWatch('nodes');
      faults.holdWatch(node, '500ms');
      const refusal = faults.fail('DELETE', pod);
      await node.taint('drain:NoSchedule');
      await faults.untilCall('POST', pod);
      refusal.release();
      await expect(pod).to.be.evicted();
    });`,
  // The shortest go last.
  'last.ts': `import { scenario } from 'evictest';
    scenario('crash', { seconds: 0, needs: { alone: true } }, async (t) => {
      await (await t.node()).taint('crash:NoSchedule');
      await t.wait('60s');
    });
    scenario('too-late', { seconds: 0, needs: { alone: true } }, (t) => t.pod());`,
  'deployed.yaml': `needs: { operators: [manager, drainer, deployed] }\n${stepFile('run: web')}`,
  'unnamed.yaml': stepFile('run: web', 'taint: absent:NoSchedule'),
};

describe('operators that are Go programs which we did not write', () => {
  let cwd, run, outcome;
  const entries = (id, type) => run.history(id).filter((entry) => entry.type === type);
  const fired = (id) =>
    entries(id, 'fault').flatMap(({ state, fault, aim }) => (state === 'fired' ? `${fault} ${aim.operator}` : []));
  const logOf = (name) =>
    readFileSync(join(run.out, outcome.results['crash'].operatorLogs.find((log) => log.name === name).file), 'utf8');
  const statusOf = (id, call) => entries(id, 'reply').find((reply) => reply.id === call.id).status;

  before(async function () {
    const { signal } = new AbortController();
    const { controllerManager } = await findBinaries({ version: '1.34.3', signal, onProgress() {} });
    cwd = folderWith({
      ...SCENARIOS,
      'evictest.yaml': JSON.stringify(SETTINGS),
      'manager.sh': controllerManagerAt(controllerManager),
      'drainer.sh': drainerWith((await installKubectl(this)).file),
    });
    run = start(['run', '--lag-budget', '4s', ...Object.keys(SCENARIOS)], { cwd });
    outcome = await run.done;
  });

  it('aims each fault at kube-controller-manager, which takes JSON for protobuf and streams its lists', () => {
    expect(outcome.results['manager'].verdict, outcome.all).to.equal('pass');
    expect(fired('manager')).to.have.members(
      ['hold-request', 'hold-reply', 'hold-watch', 'cut-watch', 'restart'].map((fault) => `${fault} manager`),
    );
    expect(logOf('manager'))
      .to.match(/v1\/pods\?.*sendInitialEvents=true/)
      .and.not.match(/falling back|unable to decode/i);
  });

  it("takes its DELETEs for the operator's, though it calls itself the taint controller", () => {
    const deletes = entries('manager', 'call').filter(({ method }) => method === 'DELETE');
    expect([...new Set(deletes.map(({ name }) => name))]).to.have.members([
      'request',
      'reply',
      'after-cut',
      'after-restart',
    ]);
    for (const call of deletes) expect(call).to.include({ by: 'operator/manager' });
  });

  it("aims a script's faults at kubectl's watch, and at its requests to the Eviction API", () => {
    expect(outcome.results['drainer'].verdict, outcome.all).to.equal('pass');
    expect(fired('drainer')).to.deep.equal(['cut-watch drainer', 'hold-watch drainer', 'fail drainer']);
    const [armed, held, released] = entries('drainer', 'fault').filter(({ fault }) => fault === 'hold-watch');
    const calls = entries('drainer', 'call').filter(({ by }) => by.startsWith('operator/'));
    expect([armed.at, held.at, released.at]).to.satisfy((times) => times.every((at) => at < calls[0].at));
    for (const call of calls)
      expect(call).to.include({ by: 'operator/drainer', method: 'POST', subresource: 'eviction' });
    expect([calls[0], calls.at(-1)].map((call) => statusOf('drainer', call))).to.deep.equal([503, 201]);
  });

  it('gives each an identity of its own, and writes its token nowhere', () => {
    expect(logOf('drainer')).to.include('I am system:serviceaccount:evictest-operators:drainer');
    expect(logOf('drainer')).to.include('"token":"[token]"');
    const files = readdirSync(run.out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    for (const { parentPath, name } of files)
      expect(readFileSync(join(parentPath, name), 'utf8'), name).not.to.include('eyJhbGci');
  });

  it('makes an error of a death, with its last words, also for the scenarios that had not begun', () => {
    for (const id of ['crash', 'too-late']) {
      expect(outcome.results[id].verdict).to.equal('error');
      expect(outcome.results[id].reason).to.match(/operator drainer was killed by signal 9[^]*I cannot go on with/);
    }
    expect(outcome.exitCode).to.equal(2);
  });

  it("keeps the lines about the failed scenario's objects, and no other scenario's", () => {
    const [{ node }] = entries('crash', 'node');
    const { lines } = outcome.results['crash'].operatorLogs.find(({ name }) => name === 'drainer');
    expect(lines).to.deep.equal([`I cannot go on with ${node}.`]);
    expect(logOf('drainer')).to.match(/Evicted .*\/drained/);
  });

  it('skips a scenario that names an operator which cannot be in the embedded cluster, or applies its taint', () => {
    for (const id of ['deployed', 'unnamed']) {
      expect(outcome.results[id].verdict).to.equal('skipped');
      expect(outcome.results[id].reason).to.match(/operator deployed, which has no "run"/);
    }
    expect(entries('manager', 'start')[0].operators.map(({ name }) => name)).to.deep.equal(['manager', 'drainer']);
  });

  it('leaves no process behind', async () => {
    expect([await processesWith(cwd), await processesWith(run.temp)]).to.deep.equal([[], []]);
  });
});

describe('an operator that cannot start', () => {
  it('makes each scenario that has it an error, which says what to check', async () => {
    const cwd = folderWith({
      'evictest.yaml': 'operators: [{ name: store, run: [./missing] }]',
      'steps.yaml': stepFile('run: web'),
    });
    const { results, exitCode } = await evictest(['run', 'steps.yaml'], { cwd });
    expect([exitCode, results.steps.verdict]).to.deep.equal([2, 'error']);
    expect(results.steps.reason).to.match(/operator store exited with status 127[^]*Check that .*missing exists/);
  });
});
