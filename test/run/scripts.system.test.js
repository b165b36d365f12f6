import { expect } from 'chai';
import { evictest, scriptWith } from '../support/cli.js';

const retaint = (id, expected) => `
scenario('${id}', { title: 'a reapplied taint starts a new timer' }, async (t) => {
  const node = await t.node();
  const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 8s'] });
  await node.taint('key1=value1:NoExecute');
  await t.wait('4s');
  await node.untaint('key1:NoExecute');
  await expect(pod).to.keepRunning('3s');
  const retaint = await node.taint('key1=value1:NoExecute');
  await expect(pod).to.be.evictedAfter('${expected}', retaint);
});`;

const POD = "const node = await t.node(); const pod = await t.pod({ tolerates: ['a:NoExecute for 1s'] });";

/** Each id with its script, and the verdict and words that it must get. */
const CASES = {
  hangs: ['await new Promise(() => setInterval(() => {}, 100));', 'error', 'raise --timeout'],
  throws: ["throw new Error('my own mistake');", 'error', 'my own mistake \\(.*mine.ts:\\d+\\)'],
  'stray-throw': [
    "setTimeout(() => { throw new Error('stray throw'); }, 10); await t.wait('2s');",
    'error',
    'stray throw',
  ],
  'stray-rejection': ["Promise.reject(new Error('stray rejection')); await t.wait('2s');", 'error', 'stray rejection'],
  'bad-taint': [`${POD} await node.taint('a=b:NoExcute');`, 'error', 'no valid effect'],
  'bad-duration': ["await t.wait('5');", 'error', 'has no unit'],
  'bad-option': ["await t.pod({ tolerate: ['a'] });", 'error', 'Did you mean "tolerates"'],
  'fake-failure': [`${POD} await node.taint('node.kubernetes.io/unreachable:NoExecute');`, 'error', 'cannot be faked'],
  'untaint-absent': [`${POD} await node.untaint('typo');`, 'error', 'has no taint typo'],
  'undeclared-node': ['await t.node(); await t.node();', 'error', 'needs: \\{ nodes: 2 \\}'],
  'undeclared-fault': [`${POD} t.faults.holdWatch(node);`, 'error', 'needs: \\{ faults: true \\}'],
  negated: [`${POD} await expect(pod).not.to.keepRunning('1s');`, 'error', 'cannot be negated'],
  'creates-a-node': [
    "await t.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'mine' } });",
    'error',
    'a Node cannot be created',
  ],
  'typed-write': [
    `${POD} await t.api.deleteNamespacedPod({ name: pod.name, namespace: t.namespace });`,
    'error',
    'only reads',
  ],
  'typed-read': [
    `${POD} t.note((await t.api.readNamespacedPod({ name: pod.name, namespace: t.namespace })).status.phase);`,
    'pass',
    'Running',
  ],
  skips: ["t.skip('not today');", 'skipped', 'not today'],
  'far-deadline': [
    "const node = await t.node(); await t.pod({ tolerates: ['a:NoExecute for 1h'] }); await node.taint('a:NoExecute');",
    'pass',
    'is not due until .* It stayed',
  ],
  'checks-nothing': ["await (await t.node()).taint('a:NoExecute');", 'error', 'Nothing was checked'],
  'typo-in-toleration': [
    "await t.pod({ tolerates: [{ key: 'a', operators: 'Exists' }] });",
    'error',
    'A toleration has no option .*Did you mean',
  ],
  'typo-in-option': ['await (await t.pod()).delete({ gracePeriod: 0 });', 'error', 'no option .*gracePeriodSeconds'],
  'typo-in-spec': ['await t.deployment({ spec: { strategy: { typ: "Recreate" } } });', 'error', 'spec.strategy.typ,'],
  'plain-chai': ['expect(1).to.equal(2);', 'fail', 'expected 1 to equal 2'],
  'not-awaited': [`${POD} await node.taint('a:NoExecute'); expect(pod).to.keepRunning('5s');`, 'fail', 'running until'],
  'not-unschedulable': [
    "const pod = await t.pod({ scheduled: true }); await expect(pod).to.stayUnschedulable('a:NoSchedule', '5s');",
    'fail',
    'bound to',
  ],
  'not-starting': [
    "await (await t.node()).taint('a:NoSchedule'); await t.waitBudget(); await expect(await t.pod({ scheduled: true })).to.startRunning('1s');",
    'fail',
    'still pending',
  ],
  pending: [
    "await (await t.node()).taint('a:NoSchedule'); await t.waitBudget(); await t.deployment(); await expect(t).to.have.nothingPending('1s');",
    'fail',
    'does not tolerate a:NoSchedule',
  ],
  'runs-elsewhere': ["await expect(await t.daemonSet()).to.runOn([], '1s');", 'fail', 'is Running on'],
  churns: [
    "const web = await t.deployment({ tolerates: ['a:NoExecute for 1s'] }); await (await t.node()).taint('a:NoExecute'); await expect(web).to.keepItsPods('9s');",
    'fail',
    'was evicted',
  ],
  'not-replaced': [
    "const pod = (await t.deployment()).podOn(); await (await t.node()).taint('a:NoExecute'); await expect(pod).to.be.replacedElsewhere('2s');",
    'fail',
    'replaced by a pod',
  ],
  // The controller writes the status some time after the pod runs.
  'wrong-status': [
    "const web = await t.deployment(); await expect(web).to.reportStatus('replicas', 1); await expect(web).to.reportStatus('replicas', 2, '1s');",
    'fail',
    'replicas 2 .*mine.ts:\\d+.; it is 1',
  ],
  'no-taint': ["await expect(await t.node()).to.have.taint('a:NoSchedule', '1s');", 'fail', 'to have a:NoSchedule'],
};

describe("a user's own script, from a folder with no package in it", () => {
  let outcome;
  before(async () => {
    const file = scriptWith(
      [
        retaint('right', '8s'),
        // An eviction on time may take the whole lag budget, so this is beyond it.
        retaint('too-long', '11s'),
        retaint('too-short', '1s'),
        `scenario('idle-fault', { needs: { faults: true } }, async (t) => { ${POD} t.faults.holdReply('DELETE', pod, '1s'); });`,
        `scenario('unprovoked', {}, async (t) => { const pod = await t.pod({ tolerates: ['a:NoExecute for 18446744074s'] }); await (await t.node()).taint('a:NoExecute'); });`,
        ...Object.entries(CASES).map(([id, [body]]) => `scenario('${id}', {}, async (t: any) => { ${body} });`),
      ].join('\n'),
    );
    outcome = await evictest(['run', file, '--timeout', '28s']);
  });

  it("passes as the manual's example stands", () => {
    expect(outcome.results.right.verdict, outcome.all).to.equal('pass');
    expect(outcome.results.right.evictions[0].lagMs).to.be.within(0, 2000);
  });

  it('fails, and says why, if it expects the eviction later or sooner', () => {
    const [[long], [short]] = ['too-long', 'too-short'].map((id) => outcome.results[id].violations);
    expect(long).to.include({ kind: 'assertion' });
    expect(long.message).to.match(/11\.00 s after .*evicted at .* s, [89]\.\d\d s after/);
    expect(short.message).to.match(/1\.00 s after .*still running/);
    expect(outcome.stdout)
      .to.match(/expected .*\n\s+observed /)
      .and.match(/replay\s+evictest run \S+mine\.ts/);
    expect(outcome.exitCode).to.equal(1);
  });

  it('cannot pass with a fault that never fired, and is tried three times', () => {
    const { verdict, reason, attempts, history } = outcome.results['idle-fault'];
    expect([verdict, attempts.length]).to.deep.equal(['inconclusive', 2]);
    expect(reason).to.include('never fired');
    expect(new Set([history, ...attempts.map((attempt) => attempt.history)]).size).to.equal(3);
  });

  it('names a known bug that it did not set out to provoke', () => {
    expect(outcome.results.unprovoked).to.include({
      verdict: 'known',
      provoked: false,
      knownIssue: 'evictest/toleration-overflow',
    });
  });

  for (const [id, [, verdict, words]] of Object.entries(CASES)) {
    it(`${id}: ${verdict}`, () => {
      const { reason, remarks, violations, ...result } = outcome.results[id];
      expect([reason, ...remarks, ...violations.map(({ message }) => message)].join('\n')).to.match(new RegExp(words));
      expect(result.verdict).to.equal(verdict);
    });
  }
});
