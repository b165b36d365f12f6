import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { operatorWith } from '../support/planted-operator.js';
import { kit, KIT_DEFINITION, KIT_OPERATOR, wordsOf } from './kits.js';

const SETTINGS = {
  setup: ['crd.yaml', 'kits.json'],
  operators: [
    { name: 'store', run: ['node', 'operator.mjs'] },
    { name: 'kit', run: ['node', KIT_OPERATOR] },
  ],
};
const needs = { operators: ['store', 'kit'] };
const XYZ = 'xyz=true:NoSchedule';
const DB = { kind: 'StatefulSet', name: 'db', replicas: 2 };
const AGENT = { kind: 'DaemonSet', name: 'agent' };

const EVERY_NAME = {
  nodes: 2,
  needs,
  steps: [
    { create: kit([DB, AGENT]), noWait: true },
    { expect: 'status', pod: 'sts/db', status: { readyReplicas: 2 }, within: '20s' },
    { keepReady: 2, pod: 'kit=main' },
    { expect: 'runsOn', pod: 'daemonset/agent', node: [1, 2] },
    { expect: 'lacksToleration', toleration: 'evictest/fence' },
    { delete: 'pod/db-1' },
    { expect: 'ready', pod: 'app in (db)' },
    { taint: 'a:NoExecute', node: 1 },
    { expect: 'evicted', pod: 'app=agent', node: 1 },
    { expect: 'runsOn', pod: 'db', node: 2 },
  ],
};

const SCRIPT = `import { expect, scenario } from 'evictest';
scenario('script', { needs: { ...${JSON.stringify(needs)}, alone: true } }, async (t) => {
  const [db, all] = [await t.workload('statefulset/db'), await t.select('kit=main')];
  const [main] = await t.create(${JSON.stringify(kit([]))}, { wait: false });
  await main.patch({ spec: { parts: [${JSON.stringify(DB)}] } }, { wait: false });
  await expect(db).to.reportStatus('readyReplicas', 2);
  await (await t.node()).taint('a:NoExecute');
  await expect(all).to.be.evicted();
});`;

/** In each, something that the operator makes is wrong, and no pod is Pending to show it. */
const WRONG = {
  'no-daemon-pod': [
    [
      { taint: XYZ },
      { create: kit([DB, { ...AGENT, tolerations: [] }], [{ key: 'xyz', operator: 'Exists' }]), noWait: true },
      { expect: 'status', pod: 'sts/db', status: { readyReplicas: 2 }, within: '20s' },
      { expect: 'tolerates', taints: XYZ, within: '500ms' },
    ],
    /DaemonSet agent, which has no pod, lacks xyz=true:NoSchedule/,
  ],
  'never-replaced': [
    [
      { create: kit(['a', 'b'].map((name) => ({ kind: 'Pod', name }))) },
      { keepReady: 2, pod: 'kit=main' },
      { evict: 'pod/a' },
      { expect: 'running', within: '500ms' },
    ],
    /^(?=.*the operator's pods: 1 of 2 wanted pods is running)(?=.*the selector kit=main to keep 2 ready pods)/s,
  ],
};

async function run(edits, files, ...flags) {
  const cwd = operatorWith(edits);
  const all = { ...files, 'evictest.yaml': SETTINGS, 'kits.json': KIT_DEFINITION };
  for (const [name, content] of Object.entries(all))
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
  return evictest(['run', 'steps/tolerations.yaml', ...Object.keys(files), ...flags], { cwd });
}

describe("an operator's pods on the run's own cluster", () => {
  const runCorrect = lazily(() => run({}, { 'every-name.json': EVERY_NAME, 'script.mjs': SCRIPT }));
  const runBuggy = lazily(() => {
    const bug = { 'stores.mjs': [["app: 'gateway', replicas: 1, tolerations", "app: 'gateway', replicas: 1"]] };
    const wrong = Object.entries(WRONG).map(([id, [steps]]) => [`${id}.json`, { needs, steps }]);
    // No eviction is timed here, and a failing expectation is given four lag budgets.
    return run(bug, Object.fromEntries(wrong), '--lag-budget', '1s');
  });

  it('pass field report 3, with no toleration of ours in the custom resource', async () => {
    const correct = await runCorrect();
    const { verdict, workloads } = correct.results.tolerations;
    expect(verdict, correct.all).to.equal('pass');
    expect(workloads.map(({ name, ready }) => `${name} ${ready.last}`)).to.have.members([
      'main-data 2',
      'main-gateway 1',
    ]);
  });

  it('fail field report 3 where one Deployment does not get the toleration', async () => {
    const buggy = await runBuggy();
    expect(buggy.results.tolerations.verdict, buggy.all).to.equal('fail');
    expect(buggy.results.tolerations.violations[0].message)
      .to.match(/Deployment main-gateway .* lacks xyz/)
      .and.not.include('main-data');
  });

  it('are found by kind and name, by name and by label, before they exist', async () => {
    const correct = await runCorrect();
    const { 'every-name': steps, script } = correct.results;
    expect([steps.verdict, steps.checked.expectation], correct.all).to.eql(['pass', 7]);
    expect([script.verdict, script.evictions.length], correct.all).to.eql(['pass', 2]);
  });

  for (const [id, [, words]] of Object.entries(WRONG))
    it(`${id}: fails`, async () => {
      const buggy = await runBuggy();
      expect(buggy.results[id].verdict, buggy.all).to.equal('fail');
      expect(wordsOf(buggy.results[id])).to.match(words);
    });
});
