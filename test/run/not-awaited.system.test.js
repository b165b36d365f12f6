import { expect } from 'chai';
import { start, scriptWith } from '../support/cli.js';

const SET_UP = "const node = await t.node(); const pod = await t.pod({ tolerates: ['a:NoExecute for 1s'] });";
const TAINT = "await node.taint('a:NoExecute');";

/** Each id with the end of its script, and the verb that its error must name. */
const UNDER_WAY = {
  'in-a-callback': [
    `${TAINT} [pod].forEach(async (one) => { await t.wait('100ms'); await expect(one).to.keepRunning('4s'); });`,
    't.wait()',
  ],
  'between-two-verbs': [
    '(async () => { await t.nodes(); await t.nodes(); await t.waitBudget(); })();',
    't.waitBudget()',
  ],
  'of-t': ['t.pods(2, () => ({}));', 't.pods()'],
  'of-a-node': ["node.taint('a:NoExecute');", 'node.taint()'],
  'begins-with-a-read': ["pod.tolerate('b:NoExecute');", 'pod.tolerate()'],
  'of-a-workload': ['(await t.deployment()).read();', 'workload.read()'],
  'of-a-client': ['t.api.listNode();', 't.api.listNode()'],
  'of-a-fault': [
    `const fault = t.faults.holdReply('DELETE', pod, '50ms'); ${TAINT} fault.untilOver();`,
    'fault.untilOver()',
  ],
  'of-the-faults': [`${TAINT} t.faults.untilCall('DELETE', pod);`, 't.faults.untilCall()'],
  'caught-and-ignored': ["t.wait('1s').catch(() => {});", 't.wait()'],
  'assertion-that-holds': ["expect(pod).to.keepRunning('200ms');", 'The assertion keepRunning()'],
};

const OTHERS = {
  'assertion-that-fails': [`${TAINT} t.wait('9s'); expect(pod).to.keepRunning('5s');`, 'fail'],
  'verb-in-a-timer': [`${TAINT} setTimeout(() => expect(pod).to.keepRunning('5s'), 100);`, 'error'],
  'chai-in-a-timer': [`${TAINT} setTimeout(() => expect(1).to.equal(2), 100);`, 'fail'],
  'armed-fault': [`t.faults.holdRequest('DELETE', pod, '50ms'); ${TAINT}`, 'pass'],
  'all-at-once': ["await Promise.all([t.wait('50ms'), node.taint('a:NoExecute'), pod.untilRunning()]);", 'pass'],
  'awaited-later': [`const waiting = t.wait('50ms'); ${TAINT} await waiting;`, 'pass'],
  returned: ["return node.taint('a:NoExecute');", 'pass'],
};

describe('a script that returns', () => {
  let run, results;
  before(async () => {
    const scripts = Object.entries({ ...UNDER_WAY, ...OTHERS }).map(
      ([id, [end]]) => `scenario('${id}', { needs: { faults: true } }, async (t) => { ${SET_UP} ${end} });`,
    );
    scripts.push(
      "scenario('only-chai', {}, async (t) => { expect('s3cret').to.equal('s3cret'); expect(t).to.be.ok; });",
    );
    run = start(['run', scriptWith(scripts.join('\n'))]);
    ({ results } = await run.done);
  });

  for (const [id, [, verb]] of Object.entries(UNDER_WAY)) {
    it(`is an error while ${verb} is under way (${id})`, () => {
      expect(results[id].verdict).to.equal('error');
      expect(results[id].reason)
        .to.include(`${verb} was still under way when the script returned. Await it`)
        .and.match(/mine\.ts:\d+/);
    });
  }

  for (const [id, [, verdict]] of Object.entries(OTHERS)) {
    it(`${id}: ${verdict}`, () => expect(results[id].verdict, results[id].reason).to.equal(verdict));
  }

  it("has one entry for all of chai's own assertions that held, with none of their values", () => {
    const assertionsOf = (id) => run.history(id).filter(({ type }) => type === 'assertion');
    expect(assertionsOf('only-chai').map(({ check, passed }) => [check, passed])).to.deep.equal([['expect', true]]);
    expect(JSON.stringify(run.history('only-chai'))).not.to.include('s3cret');
    expect(results['only-chai'].verdict).to.equal('pass');
    expect(assertionsOf('returned')).to.deep.equal([]);
  });
});
