import { compile, NODE_FIELDS } from '#lib/steps/operation.js';
import { StepValidator } from '#lib/steps/step-validator.js';
import { expect } from 'chai';
import { load, POD, stepFile, TIMING } from './load.js';

const OPERATOR = { operators: [{ name: 'agent', run: {}, evicts: [] }] };
const TIMER = { taint: { key: 'b', effect: 'NoSchedule' }, afterMs: 1000 };
const TIMED_OPERATOR = { operators: [{ name: 'agent', run: {}, evicts: [TIMER] }] };
const FAR = ['{ run: p, tolerates: "a:NoExecute for 1h" }', 'taint: a:NoExecute'];
const LABELLED = '{ run: p, labels: { app: a } }';
const SCHEDULED = '{ run: p, scheduled: true }';

const job = (field) => `apiVersion: batch/v1
kind: Job
metadata: { name: batch }
spec:
  ${field}
  template: { spec: { restartPolicy: Never, containers: [{ name: main, image: example.invalid/batch:1 }] } }
`;
const FILES = {
  'job.yaml': job(''),
  'short-lived.yaml': job('ttlSecondsAfterFinished: 0'),
  'urgent.yaml': POD.replace('spec:\n', 'spec:\n  priorityClassName: urgent\n'),
  'thing.yaml': '{ apiVersion: example.com/v1, kind: Thing, metadata: { name: main } }',
};
const loading = (steps, timing) => () => load(`nodes: 2\n${stepFile(...steps)}`, FILES, timing);

describe('a step that works only if an operator has acted', () => {
  for (const [steps, refusal] of [
    [['run: p', 'untaint: a'], 'has no taint a'],
    [['run: p', 'taint: a:NoSchedule-'], 'has no taint a'],
    [['run: p', 'taint: a:NoSchedule', 'kubectl taint node 1 a:NoSchedule'], 'already has a taint'],
    [['run: p', 'wait: deadline'], 'has no deadline'],
    [['run: p', 'wait: gone'], 'has no deadline'],
    [['run: p', 'run: p'], 'still there'],
    [['create: deployment.yaml', 'create: deployment.yaml'], 'still there'],
    [['run: p', 'taint: a:NoExecute', 'evict: p'], 'is gone by this step'],
    [['create: deployment.yaml', 'delete: web', 'recreate: web'], 'has been deleted'],
    [['run: p', 'create: thing.yaml', 'delete: main', '{ patch: main, with: { spec: {} } }'], 'is gone by this step'],
    [[...FAR, 'wait: evicted'], 'too late for its timeout'],
    [[...FAR, 'expect: evicted'], 'too late for its timeout'],
  ])
    it(`is refused only where there is none: ${steps.join(', ')}`, () => {
      expect(loading(steps)).to.throw(refusal);
      expect(loading(steps, OPERATOR)).not.to.throw();
    });

  it('is refused in a file that needs no operator', () => {
    const text = `needs: { operators: [] }\n${stepFile('run: p', 'untaint: a')}`;
    expect(() => load(text, {}, OPERATOR)).to.throw('has no taint a');
  });

  it('is refused where no operator could help', () => {
    expect(loading(['run: p', 'delete: p', 'evict: p'], OPERATOR)).to.throw('is gone by this step');
    expect(loading([...FAR, 'wait: deadline'], OPERATOR)).to.throw('too late for its timeout');
    expect(loading([...FAR, 'wait: evicted'], TIMED_OPERATOR)).to.throw('too late for its timeout');
    const twice = { 'twice.yaml': `${POD}---\n${POD}` };
    expect(() => load(stepFile('create: twice.yaml'), twice, OPERATOR)).to.throw(/still there|twice/);
  });

  it('is refused in a hunt, which makes up its steps from the forecast', () => {
    const validator = new StepValidator({ ...TIMING, ...OPERATOR });
    expect(() => validator.add({ untaint: 'a' })).to.throw('has no taint a');
  });
});

describe('an untaint of a taint that no step applied', () => {
  const steps = ['run: p', 'untaint: a'];

  it('is left to the run on kind, and on the simulated nodes of an existing cluster', () => {
    expect(loading(steps, { cluster: 'kind' })).not.to.throw();
    expect(loading(steps, { cluster: 'existing', simulatedNodes: true })).not.to.throw();
  });

  it('is refused on the real nodes of an existing cluster, which keep their own taints', () => {
    expect(loading(steps, { cluster: 'existing', ...OPERATOR })).to.throw('only the taints that the file applied');
  });

  it('is taken on the node that runs a workload, if every node has the taint', () => {
    const all = ['create: deployment.yaml', '{ taint: a:NoSchedule, node: all }'];
    expect(loading([...all, '{ untaint: a, node: { running: web } }'])).not.to.throw();
  });
});

describe('a step about a pod that the forecast cannot follow', () => {
  for (const [taken, refused, refusal = 'still there'] of [
    [
      [LABELLED, 'delete: app=a', 'run: p'],
      [LABELLED, 'delete: app=b', 'run: p'],
    ],
    [[LABELLED, 'evict: app=a', 'wait: gone'], [LABELLED, 'evict: app=b', 'wait: gone'], 'has no deadline'],
    [
      [SCHEDULED, 'drain: 1', 'run: p'],
      [SCHEDULED, 'cordon: 1', 'run: p'],
    ],
    [
      [SCHEDULED, 'deleteNode: 2', 'run: p'],
      ['run: p', 'deleteNode: 2', 'run: p'],
    ],
    [
      ['run: p', '{ drain: 1, blocked: true }', 'run: p'],
      ['run: p', '{ drain: 2, blocked: true }', 'run: p'],
    ],
    [
      ['create: pod.yaml', 'taint: a:NoExecute', 'waitForCall: DELETE', 'create: pod.yaml'],
      ['create: pod.yaml', 'waitForCall: DELETE', 'create: pod.yaml'],
    ],
    [
      ['run: p', 'failRequest: DELETE', 'taint: a:NoExecute', 'evict: p'],
      ['run: p', 'failRequest: DELETE', 'delete: p', 'evict: p'],
      'is gone by this step',
    ],
    [
      ['create: short-lived.yaml', 'finish: batch', 'create: short-lived.yaml'],
      ['create: job.yaml', 'finish: batch', 'create: job.yaml'],
    ],
    [
      ['run: p', 'create: urgent.yaml', '{ wait: evicted, pod: p }'],
      ['run: p', 'create: pod.yaml', '{ wait: evicted, pod: p }'],
      'has no deadline',
    ],
  ])
    it(`is taken in ${taken.join(', ')}`, () => {
      expect(loading(taken)).not.to.throw();
      expect(loading(refused)).to.throw(refusal);
    });
});

describe('a compiled step', () => {
  it('has the references and the durations that its fields hold', () => {
    expect(compile({ evict: 'web', node: [1, 2], timeout: '5s' })).to.deep.include({
      verb: 'evict',
      pod: 'web',
      nodes: { field: 'node', choice: [1, 2] },
      patience: '5s',
    });
    expect(compile({ holdWatch: 'rule', device: ['a', 'b'], for: '1s' })).to.deep.include({
      kind: 'fault',
      devices: ['a', 'b'],
      length: '1s',
    });
    expect(compile({ run: 'p', tolerates: 'a', noWait: true, scheduled: true }).details).to.eql([
      'tolerates',
      'scheduled',
    ]);
    expect(NODE_FIELDS).to.have.members([
      'node',
      'cordon',
      'uncordon',
      'drain',
      'recoverNode',
      'deleteNode',
      'recreatePods',
    ]);
  });

  it('takes no field for a verb', () => expect(compile({ restart: true, finish: 'batch' }).verb).to.equal('finish'));
});
