import { expect } from 'chai';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { evictest, folderWith, ROOT, start } from '../support/cli.js';
import { DEPLOYMENT, POD, stepFile } from './load.js';
import { db, tolerating, web } from './workloads.js';

/** Its pod comes back to the tainted node, but only when the last one is gone. */
const looping = (...waits) => stepFile(db(1, tolerating('a', 2)), 'taint: a:NoExecute', ...waits, 'untaint: a');
const REPEATED_WAITS = {
  'evicted-twice.yaml': looping('wait: evicted', 'wait: evicted'),
  'gone-twice.yaml': looping('wait: gone', 'wait: gone'),
  'next-deadline.yaml': looping('wait: evicted', 'wait: deadline+500ms'),
  'no-next-pod.yaml': stepFile(web(2), 'taint: a:NoExecute', 'wait: gone', 'wait: gone'),
  'spared.yaml': stepFile(web(1, tolerating('a')), 'taint: a:NoExecute', 'wait: evicted'),
};

const FILES = {
  ...REPEATED_WAITS,
  'pod.yaml': POD,
  'deployment.yaml': DEPLOYMENT,
  'held.yaml': POD.replace('name: web', 'name: web, finalizers: [example.com/hold]'),
  'typo-pod.yaml': POD.replace('tolerationSeconds', 'tolerationSecond'),
  'bad-pod.yaml': POD.replace('name: main', 'name: Main'),
  'again.yaml': stepFile('create: pod.yaml', 'taint: a:NoExecute', 'wait: evicted', 'wait: 500ms', 'create: pod.yaml'),
  'aimed.yaml': stepFile('create: pod.yaml', 'taint: a:NoExecute', 'wait: deadline-1s', 'taint: a-'),
  'finalizer.yaml': stepFile('create: held.yaml', 'taint: b:NoExecute', 'wait: 1s', 'untaint: b'),
  // A loop shows when the first pod and two replacements are evicted. The taint stays, so the workload goes on.
  'loop.yaml': stepFile('create: deployment.yaml', 'taint: a:NoExecute', ...Array(3).fill('wait: evicted')),
  'typo.yaml': stepFile('{ create: typo-pod.yaml, validate: false }', 'taint: a:NoExecute'),
  'refused.yaml': stepFile('wait: 0s', 'create: bad-pod.yaml'),
  // The fault must outlast the controller's five tries, which can take more than a second on a busy machine.
  'given-up.yaml': stepFile('run: p', '{ failRequest: DELETE, for: 4s }', 'taint: a:NoExecute'),
  'huge-pod.yaml': POD.replace('name: main', 'name: main, resources: { requests: { cpu: 5000 } }'),
  'scaled-down.yaml': DEPLOYMENT.replace('spec:\n', 'spec:\n  replicas: 0\n'),
  // It tolerates the taint. Otherwise the scheduler's last message may name the taint and not the CPU.
  'pending.yaml': stepFile('{ create: huge-pod.yaml, scheduled: true }', 'wait: 1s', 'taint: a:NoExecute'),
  'no-pods.yaml': stepFile('create: scaled-down.yaml', 'taint: b:NoExecute'),
  'misspelt.yaml': stepFile('run: p', 'taint: a:NoExcute'),
};

describe('step files on a real control plane', () => {
  const cwd = folderWith(FILES);
  let [running, outcome] = [];
  before(async () => {
    const names = ['again', 'aimed', 'finalizer', 'loop', 'typo', 'refused', 'given-up', 'pending', 'no-pods'];
    running = start(['run', ...names.map((name) => `${name}.yaml`), ...Object.keys(REPEATED_WAITS)], { cwd });
    outcome = await running.done;
  });

  it('creates a pod again after its eviction', () => {
    const { verdict, evictions, replay } = outcome.results.again;
    expect(verdict).to.equal('pass');
    expect(new Set(evictions.map(({ uid }) => uid)).size).to.equal(2);
    expect(replay).to.equal('evictest run again.yaml --kubernetes 1.34.3');
  });

  for (const id of ['evicted-twice', 'gone-twice']) {
    it(`${id}: waits for a pod that the workload has not made yet`, () => {
      const { verdict, reason, evictions } = outcome.results[id];
      expect(verdict, reason).to.equal('pass');
      expect(evictions.length).to.be.at.least(2);
    });
  }

  it('waits for the deadline of a pod that the workload has not made yet', () => {
    const [taint, untaint] = running.history('next-deadline').filter(({ verb }) => verb === 'taint');
    expect(outcome.results['next-deadline'].verdict).to.equal('pass');
    expect(untaint.at - taint.at, 'two pods had 2 s each').to.be.at.least(4000);
  });

  it('goes on from a second wait if the taint removes no more pods', () => {
    const { verdict, reason, evictions } = outcome.results['no-next-pod'];
    expect([verdict, evictions.length], reason).to.eql(['pass', 2]);
  });

  it('stops at a wait for an eviction if the taint removes no pod at all', () => {
    expect(outcome.results.spared.verdict).to.equal('error');
    expect(outcome.results.spared.reason).to.match(/Pod web-.* was not evicted/);
  });

  it('takes a step at an offset from a deadline', () => {
    const [taint, untaint] = running.history('aimed').filter(({ verb }) => verb === 'taint');
    expect(untaint.at - taint.at).to.be.within(1000, 2000);
  });

  it('counts one eviction of a pod that a finalizer holds', () => {
    expect(outcome.results.finalizer.verdict).to.equal('pass');
    expect(outcome.results.finalizer.evictions).to.have.length(1);
  });

  it('ends by itself when a workload loops, and says so', () => {
    expect(outcome.results.loop.verdict).to.equal('pass');
    expect(outcome.results.loop.remarks.join()).to.include('is looping');
  });

  it("shows a mistyped toleration field that is not validated, in its own words and the server's", () => {
    expect(outcome.results.typo.evictions).to.eql([]);
    expect(outcome.stdout).to.match(/typo-pod\.yaml:6:\d+: .*Did you mean "tolerationSeconds"/);
    expect(outcome.stdout).to.match(/The API server warns: unknown field .*tolerationSecond/);
  });

  it('names the step that the server refused', () => {
    expect(outcome.results.refused.verdict).to.equal('error');
    expect(outcome.results.refused.reason).to.match(
      /^refused\.yaml:3:5: .*containers\[0\]\.name: Invalid value: a lowercase/,
    );
  });

  it('is an error if no pod ever had a node, and says why', () => {
    const { pending, 'no-pods': noPods } = outcome.results;
    expect([pending.verdict, noPods.verdict]).to.eql(['error', 'error']);
    expect(pending.reason).to.match(/no pod ever had a node.*stayed Pending.*Insufficient cpu/);
    expect(noPods.reason).to.match(/no pod ever had a node: Deployment\/web made no pod/);
  });

  it('goes red on a bug, with no assertion', () => {
    expect(outcome.results['given-up']).to.include({ verdict: 'known', knownIssue: 'kubernetes/kubernetes#140639' });
    expect(outcome.exitCode).to.equal(1);
  });

  it('checks every file before it starts a cluster', async () => {
    const { exitCode, all, run } = await evictest(['run', 'again.yaml', 'misspelt.yaml'], { cwd });
    expect([exitCode, run]).to.eql([2, undefined]);
    expect(all).to.match(/^evictest: misspelt\.yaml:3:12: [^\n]*$/);
  });

  it('runs the file of every verb under plain Mocha', async () => {
    const [entry, file] = [
      pathToFileURL(join(ROOT, 'dist/lib/index.js')),
      join(ROOT, 'test/fixtures/format-1/steps.yaml'),
    ];
    const spec = `import { describeSteps } from ${JSON.stringify(entry)};\ndescribeSteps(${JSON.stringify(file)});\n`;
    const mocha = join(dirname(createRequire(import.meta.url).resolve('mocha')), 'bin/mocha.js');
    const underMocha = start(['spec.mjs'], { program: [mocha], cwd: folderWith({ 'spec.mjs': spec }) });
    const { exitCode, stdout, all, results } = await underMocha.done;
    expect(exitCode, all).to.equal(0);
    expect(stdout).to.include('1 passing');
    expect(results.steps.evictions.map(({ pod }) => pod)).to.eql(['first', 'first', 'second']);

    const history = underMocha.history('steps');
    const fired = history.filter(({ state }) => state === 'fired').map(({ fault }) => fault);
    expect(fired).to.include.members(['hold-reply', 'hold-request', 'fail', 'hold-watch', 'cut-watch', 'restart']);
    const verbs = history.map(({ verb }) => verb);
    expect(verbs).to.include.members(['apply', 'update', 'remove', 'cordon', 'uncordon', 'tolerate', 'set-health']);
  });
});
