import { expect } from 'chai';
import { shapeOf } from '#lib/scenario/steps/shape.js';
import { load, POD, stepFile } from './load.js';

const stepsOf = (lines, head) => shapeOf({ ...head, steps: lines }).steps;

describe('a pasted command', () => {
  const TAINT = { taint: ['key1=value1:NoExecute'], node: [1] };
  for (const [line, step] of [
    ['oc adm taint node <nodename> key1=value1:NoExecute', TAINT],
    ['$ oc adm taint nodes <node name> key1=value1:NoExecute --overwrite', TAINT],
    ['kubectl --context qa taint no/worker-0 "key1=value1:NoExecute"', TAINT],
    ['kubectl\u00A0taint nodes $NODE\u00A0key1=value1:NoExecute', TAINT],
    ['kubectl taint nodes -l pool=db key1- a:NoSchedule-', { taint: ['key1-', 'a:NoSchedule-'], node: 'pool=db' }],
    ['kubectl cordon worker-1', { cordon: [1] }],
    ['oc adm uncordon 2', { uncordon: [2] }],
    ['kubectl drain w --ignore-daemonsets --delete-emptydir-data --timeout=30s', { drain: [1], timeout: '30s' }],
    ['kubectl delete pod web-0 -n shop', { delete: 'pod/web-0' }],
    ['kubectl delete po/web-0 --grace-period 0', { delete: 'pod/web-0', gracePeriodSeconds: 1 }],
    ['kubectl delete pods -l app=web --force --grace-period=0', { delete: 'app=web', gracePeriodSeconds: 0 }],
    ['oc create -f pod.yaml', { create: 'pod.yaml' }],
    ['sleep 60', { wait: '60s' }],
  ])
    it(`reads ${line}`, () => expect(stepsOf([line])).to.deep.equal([step]));

  it('gives each new name the next node, and says which', () => {
    const lines = ['kubectl cordon <node-name>', 'kubectl cordon worker-7', 'kubectl uncordon $NODE_NAME'];
    const { steps, remarks } = shapeOf({ steps: lines });
    expect(steps).to.deep.equal([{ cordon: [1] }, { cordon: [2] }, { uncordon: [1] }]);
    expect(remarks).to.deep.equal(['In the pasted commands, <node-name> is node 1, worker-7 is node 2.']);
    expect(stepsOf(['kubectl taint nodes --all a:NoSchedule'], { nodes: 3 })[0].node).to.deep.equal([1, 2, 3]);
  });

  for (const [line, cause] of [
    ['kubectl taint node w a=b:NoExecute; touch x', 'never executed'],
    ['kubectl cordon $(cat name)', 'never executed'],
    ['kubectl taint node w a=b:NoExecute --dry-run=server', 'the flag "dry-run"'],
    ['kubectl drain w –ignore-daemonsets', 'long dash'],
    ['kubectl cordon w\u200B', 'invisible space'],
    ['kubectl drain a b', 'several nodes'],
    ['kubectl taint nodes a=b:NoExecute', 'must name its node'],
    ['kubectl taint nodes --all a=b:NoExecute', 'Add "nodes: 3"'],
    ['kubectl taint node w a=b:NoExcute', 'no valid effect'],
    ['kubectl get pods', 'use "expect"'],
    ['kubectl delete pod web', 'no earlier step created "pod/web"'],
    ['sleep 5 -m', 'only a time'],
    ['pause: 5s', 'write "wait: 5s"'],
  ])
    it(`refuses ${line}, with its line`, () =>
      expect(() => load(stepFile('create: deployment.yaml', line)))
        .to.throw(/^steps.yaml:3:/)
        .with.property('message')
        .that.includes(cause));
});

describe('YAML with no-break spaces', () => {
  const STEPS = stepFile('create: pod.yaml', 'taint: a=b:NoExecute\n    node: 1', 'wait: 1s');
  const gist = ({ needs, seconds, evictions }) => ({ needs, seconds, evictions });

  it('gives the same scenario, or names them, wherever one stands', () => {
    const clean = gist(load(STEPS));
    const variantsOf = (text) => [
      ...[...text.matchAll(/ +/g)].map(({ 0: run, index }) =>
        text.slice(0, index).concat('\u00A0'.repeat(run.length), text.slice(index + run.length)),
      ),
      text.replaceAll(' ', '\u00A0'),
      text.replaceAll('  ', '\u00A0 '),
      text.replaceAll('\n', '\u00A0\n'),
    ];
    const loads = [
      ...variantsOf(STEPS).map((text) => [text, () => load(text)]),
      ...variantsOf(POD).map((text) => [text, () => load(STEPS, { 'pod.yaml': text })]),
    ];
    for (const [text, read] of loads) {
      let outcome;
      try {
        outcome = gist(read());
      } catch (error) {
        expect(error.message, text).to.include('no-break space');
        continue;
      }
      expect(outcome, text).to.deep.equal(clean);
    }
  });
});
