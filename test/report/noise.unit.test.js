import { expect } from 'chai';
import picocolors from 'picocolors';
import { explanation } from '#lib/report/terminal.js';
import { Script } from './histories.js';
import { judged } from './runs.js';

const NODE = 'evictest-0f822097-12-node-1';

function explained(change = (entries) => entries) {
  const script = new Script().node(NODE).pod(50, 'p1', 1, { node: NODE }).taint(200, NODE);
  const entries = change(script.add(120, 'stall', { from: 100, source: 'api' }).end(7300));
  return explanation(judged(entries), entries, picocolors.createColors(false));
}

describe('an explanation', () => {
  it('has short names of nodes, and no stall that excused nothing', () => {
    expect(explained()).to.include('on node-1,').and.not.include('0f822097').and.not.include('held up');
  });

  it('shows the stall that made it inconclusive', () => {
    const longer = (entry) => (entry.type === 'stall' ? { ...entry, from: 1000, at: 7000 } : entry);
    expect(explained((entries) => entries.map(longer).sort((a, b) => a.at - b.at))).to.include(
      'an API call was held up',
    );
  });

  it('shows the stall that excused a pod, also where another pod fails', () => {
    const script = new Script().node(NODE).pod(50, 'p1', 1, { node: NODE }).taint(200, NODE);
    const entries = script.add(7000, 'stall', { from: 1000, source: 'api' }).end(7300);
    const result = { ...judged(entries), verdict: 'fail' };
    expect(result.checks.unobserved).to.equal(1);
    expect(explanation(result, entries, picocolors.createColors(false))).to.include('an API call was held up');
  });

  it("names a pod's own toleration of unreachable, and not the one that admission adds", () => {
    const withSeconds = (tolerationSeconds) => {
      const own = { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds };
      return explained((entries) => entries.map((one) => (one.tolerations ? { ...one, tolerations: [own] } : one)));
    };
    expect(withSeconds(20)).to.include('tolerates node.kubernetes.io/unreachable:NoExecute for 20s');
    expect(withSeconds(300)).to.include('no toleration of its own');
  });
});
