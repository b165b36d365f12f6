import { expect } from 'chai';
import fc from 'fast-check';
import { Timeline } from '#lib/model/history/timeline.js';
import { Numbering } from '#lib/steps/placing/numbering.js';
import { targetsOf } from '#lib/steps/placing/targets.js';
import { workloadHistory } from '../support/workload-history.js';
import { load, stepFile } from './load.js';
import { tolerating, web } from './workloads.js';

/** Each list has the nodes, from 1 to 5, on which the scheduler put the pods of one workload. */
function placed(workloads) {
  const history = [2, 3, 4, 5].reduce((one, number) => one.node(`n${number}`), workloadHistory());
  for (const [index, numbers] of workloads.entries())
    for (const [replica, number] of numbers.entries())
      history
        .podOf(10, `Deployment/w${index}`, `w${index}-${replica}`, { node: null })
        .see(20, `w${index}-${replica}`, { node: `n${number}`, phase: 'Running' });
  const timeline = Timeline.of(history.end(100));
  return { nodes: [...timeline.nodes.values()], targets: targetsOf([...timeline.pods.values()], timeline) };
}

describe('the numbers of nodes', () => {
  const number = fc.integer({ min: 1, max: 5 });
  const workloads = fc.array(fc.array(number, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 6 });

  it('meet some workload with as many of its pods as any choice could, so that each attempt gets further', () => {
    const property = fc.property(workloads, fc.uniqueArray(number, { minLength: 1 }), (pods, numbers) => {
      const { nodes, targets } = placed(pods);
      const chosen = Numbering.of(nodes, []).aimedAt(numbers, targets).nodesOf(numbers);
      const mostOf = (own) =>
        [1, 2, 3, 4, 5]
          .map((one) => own.filter((other) => other === one).length)
          .sort((a, b) => b - a)
          .slice(0, numbers.length)
          .reduce((a, b) => a + b);
      const isMet = targets.map((target, index) => target.countOn(chosen) === mostOf(pods[index]));
      expect(new Set(chosen).size).to.equal(numbers.length);
      expect(isMet).to.include(true);
      expect(targets.map((target) => !target.isMissedOn(chosen))).to.eql(isMet);
    });
    fc.assert(property, { seed: 25, numRuns: 200 });
  });

  it('stay in their pools, and keep their nodes', () => {
    const { nodes, targets } = placed([[5], [5], [2]]);
    const first = Numbering.of(nodes, [{ count: 3 }, { count: 2 }]).aimedAt([1], targets);
    expect(
      first
        .aimedAt([4, 2, 1], targets)
        .nodesOf([1, 2, 4])
        .map(({ name }) => name),
    ).to.eql(['n2', 'n1', 'n5']);
  });
});

describe('a node that is named by its pods, or as all', () => {
  const RUNNING = 'node: { running: web }';

  for (const [name, text, words] of [
    [
      'a pod that no step created',
      stepFile(web(1), 'drain: { running: wbe }'),
      /:3:\d+: no earlier step created "wbe". Did you mean/,
    ],
    ['a misspelt key', stepFile(web(1), 'drain: { runing: web }'), /:3:\d+: .*running/],
    ['all, before another node is added', stepFile(web(1), 'cordon: all', 'uncordon: 3'), /Add "nodes: 3" above/],
    [
      'a taint that is on another node',
      `nodes: 2\n${stepFile(web(1), 'taint: a:NoExecute', `{ untaint: a, ${RUNNING} }`)}`,
      /the node that runs web has no taint a/,
    ],
    ['a device', `nodes: 2\n${stepFile(web(1), `{ run: p, device: gpu-0, ${RUNNING} }`)}`, /before any pod/],
  ])
    it(`is refused for ${name}`, () => expect(() => load(text)).to.throw(words));

  for (const node of ['node: 2', RUNNING])
    it(`keeps the order of steps and deadlines with --time-scale auto, for ${node}`, () => {
      const steps = stepFile(
        web(1, tolerating('a', 120)),
        `{ taint: "a:NoExecute", ${node} }`,
        'wait: 60s',
        `{ untaint: a, ${node} }`,
      );
      const { timeScale } = load(`nodes: 3\n${steps}`, {}, { timeScale: 'auto' });
      expect(timeScale.ms(120_000) - timeScale.ms(60_000)).to.be.within(2001, 59_000);
    });
});
