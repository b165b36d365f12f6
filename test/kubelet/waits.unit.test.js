import { expect } from 'chai';
import { Timeline } from '#lib/model/history/timeline.js';
import { afterKubelets } from '#lib/model/waits.js';

const START = { type: 'start', at: 0, mode: 'scenario', namespace: 'n', lagBudgetMs: 2000, timeoutMs: 100_000 };

/** A timeline with one node, and the means to add to it. */
function scenario(simulated = true) {
  const timeline = new Timeline(START);
  const traits = { labels: {}, allocatable: {}, ...(simulated && { simulated }) };
  timeline.add({ type: 'node', at: 0, node: 'a', taints: [], ready: 'True', traits, initial: true });
  const pod = (at, uid, more) => {
    const owner = 'StatefulSet/db';
    timeline.add({ type: 'pod', at, uid, pod: uid, namespace: 'n', node: 'a', phase: 'Running', owner, ...more });
    return timeline.pods.get(uid);
  };
  const act = (at, verb, more) => timeline.add({ type: 'action', at, id: at, verb, node: 'a', ...more });
  const starts = (at, uid, ms) => {
    pod(at, uid);
    timeline.add({ type: 'kubelet', at, uid, work: 'start', ms, realMs: ms });
  };
  return { timeline, pod, act, starts, isSlow: (life) => timeline.kubelets.takesItsTime(life) };
}

describe('which pods take their time', () => {
  it('none before the first disturbance, which a taint on empty nodes is not', () => {
    const { pod, act, isSlow } = scenario();
    act(1, 'taint', { add: [], remove: [] });
    expect(isSlow(pod(2, 'first'))).to.equal(false);
    act(3, 'drain');
    expect(isSlow(pod(4, 'second'))).to.equal(true);
  });

  it('those of a workload that has lost a pod through no step, and no others', () => {
    const { pod, isSlow } = scenario();
    pod(1, 'first', { deleting: true });
    expect([pod(2, 'second'), pod(3, 'other', { owner: 'DaemonSet/agent' })].map(isSlow)).to.eql([true, false]);
  });
});

describe('the default limits and the timeout', () => {
  it('stand still while kubelets wait, and count waits that overlap once', () => {
    const { timeline, starts } = scenario();
    starts(1000, 'a', 60_000);
    starts(2000, 'b', 60_000);
    expect([afterKubelets(timeline, 0, 8000), timeline.timeoutAt]).to.eql([69_000, 161_000]);
  });

  it('do not stand still for ever for a workload that loops', () => {
    const { timeline, pod, starts } = scenario();
    for (let turn = 1; turn <= 50; turn++) {
      starts(turn * 5000, `p${turn}`, 60_000);
      pod(turn * 5000 + 4000, `p${turn}`, { deleting: true });
    }
    expect(timeline.timeoutAt).to.equal(165_000);
  });

  it('allow for the probes of a pod on a real node', () => {
    const { timeline, pod } = scenario(false);
    pod(1000, 'a', { traits: { longestStartMs: 70_000 } });
    pod(2000, 'a');
    expect(afterKubelets(timeline, 0, 40_000)).to.equal(110_000);
  });
});
