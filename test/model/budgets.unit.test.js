import { expect } from 'chai';
import fc from 'fast-check';
import { judge } from '#lib/model/judge.js';
import { workloadHistory } from '../support/workload-history.js';

const web = (replicas, limit, start) => workloadHistory(start).deployment(0, 'web', replicas).budget(100, 'web', limit);
const blamed = (script) => judge(script.end(60_000)).violations.map(({ kind, pod }) => `${kind} ${pod}`);

describe('the disruption budget rule', () => {
  /** Replicas, the limit, and how many pods may be evicted together. */
  for (const [replicas, limit, allowed] of [
    [3, { minAvailable: 2 }, 1],
    [3, { minAvailable: 3 }, 0],
    [7, { minAvailable: '50%' }, 3],
    [3, { maxUnavailable: 0 }, 0],
    [5, { maxUnavailable: 2 }, 2],
    [7, { maxUnavailable: '30%' }, 3],
    [3, { maxUnavailable: '1%' }, 1],
  ]) {
    it(`lets ${allowed} of ${replicas} pods go, and no more, with ${JSON.stringify(limit)}`, () => {
      const script = web(replicas, limit);
      for (let index = 0; index <= allowed; index += 1) script.evict(5000 + index, `web-${index}`);
      const { verdict, violations, checked } = judge(script.end(6000));
      expect([verdict, violations.map(({ pod }) => pod)]).to.deep.equal(['fail', [`web-${allowed}`]]);
      expect(checked.budget ?? 0).to.equal(allowed);
    });
  }

  it('names the budget, what it requires and what was left', () => {
    const [{ expected, observed }] = judge(web(2, { maxUnavailable: 0 }).evict(500, 'web-0').end(900)).violations;
    expect(expected).to.include('disruption budget web (maxUnavailable: 0) requires 2 ready');
    expect(observed).to.equal('it evicted the pod at 0.52 s, which left 1 ready');
  });

  it('counts a refusal as a check, and a pod that was only drained as no taint eviction', () => {
    const script = web(2, { minAvailable: 1 }).evict(500, 'web-0').refuse(501, 'web-1').refuse(700, 'web-1');
    const { verdict, checked, evictions } = judge(script.end(900));
    expect([verdict, evictions]).to.deep.equal(['pass', []]);
    expect(checked).to.include({ budget: 2, drained: 1, stayed: 1, evicted: 0 });
  });

  it('still holds a pod to its deadline after its eviction was refused', () => {
    expect(blamed(web(1, { minAvailable: 1 }).refuse(500, 'web-0').taint(1000, 'a:NoExecute'))).to.deep.equal([
      'never web-0',
    ]);
  });

  it('judges an eviction that someone else asked for, by its condition', () => {
    const script = web(2, { minAvailable: 2 }).evicted(5000, 'web-0', { disruption: 'EvictionByEvictionAPI' });
    expect(blamed(script)).to.deep.equal(['budget web-0']);
  });

  it('excuses a status that is less than a lag budget old, and no older one', () => {
    const after = (ms) =>
      blamed(
        web(3, { minAvailable: 2 })
          .see(5000, 'web-2', { ready: undefined })
          .evict(5000 + ms, 'web-0'),
      );
    expect([after(1900), after(2100)]).to.deep.equal([[], ['budget web-0']]);
  });

  it("excuses it for as long as the controller's watch on pods was held", () => {
    const script = web(3, { minAvailable: 2 }).fault(4900, 9500, 'hold-watch', 'the watch on pods');
    expect(blamed(script.see(5000, 'web-2', { ready: undefined }).evict(9000, 'web-0'))).to.deep.equal([]);
  });

  describe('with a pod that is not ready', () => {
    const unready = (limit) => web(3, limit).see(1000, 'web-0', { ready: undefined }).evict(5000, 'web-0');

    it('lets it go while the budget is kept', () => expect(blamed(unready({ minAvailable: 2 }))).to.deep.equal([]));

    it('guards it while the budget is not, unless the policy is AlwaysAllow', () => {
      expect(blamed(unready({ minAvailable: 3 }))).to.deep.equal(['budget web-0']);
      expect(blamed(unready({ minAvailable: 3, unhealthyPodEvictionPolicy: 'AlwaysAllow' }))).to.deep.equal([]);
    });

    for (const phase of ['Pending', 'Succeeded', 'Failed']) {
      it(`does not guard it if it is ${phase}`, () => {
        const script = web(3, { minAvailable: 3 }).see(1000, 'web-0', { phase, ready: undefined });
        expect(blamed(script.evict(5000, 'web-0'))).to.deep.equal([]);
      });
    }
  });

  describe('where the watches are out of step', () => {
    const evicted = (limit) => web(3, limit).evict(5000, 'web-0').evict(5001, 'web-1');

    it('allows for a looser budget or a smaller scale that is seen just afterwards', () => {
      expect(blamed(evicted({ minAvailable: 2 }).budget(5100, 'web', { minAvailable: 1 }))).to.deep.equal([]);
      expect(blamed(evicted({ maxUnavailable: 1 }).wants(5100, 'Deployment/web', 2))).to.deep.equal([]);
      expect(blamed(evicted({ minAvailable: 2 }).budget(7100, 'web', { minAvailable: 1 }))).to.deep.equal([
        'budget web-1',
      ]);
    });

    it('does not allow for a removal that the scenario sent afterwards', () => {
      const remove = { verb: 'remove', object: 'PodDisruptionBudget/web' };
      expect(blamed(evicted({ minAvailable: 2 }).act(5100, remove))).to.deep.equal(['budget web-1']);
      expect(blamed(evicted({ minAvailable: 2 }).act(4900, remove))).to.deep.equal([]);
    });

    it('does not blame the API for a pod that a taint made due at the same moment', () => {
      const script = web(1, { minAvailable: 1 }, { kubernetes: '1.25.3' }).taint(4990, 'a:NoExecute');
      expect(blamed(script.evict(5000, 'web-0'))).to.deep.equal([]);
    });
  });

  describe('where labels change', () => {
    const relabelled = (at, uid) =>
      web(3, { minAvailable: 2 })
        .evict(5000, 'web-0')
        .evict(5001, 'web-1')
        .podOf(0, 'Pod/other', 'other', { ready: false })
        .podOf(0, 'Pod/former', 'former', { traits: { labels: { app: 'web' } } })
        .see(at, uid, { traits: { labels: { app: 'none' } } });

    it('allows for a ready pod that the budget may have selected then', () => {
      expect([blamed(relabelled(6000, 'former')), blamed(relabelled(200, 'former'))]).to.deep.equal([
        [],
        ['budget web-1'],
      ]);
    });

    it('does not allow for one that was never ready', () => {
      expect(blamed(relabelled(200, 'former').see(6000, 'other', { traits: {} }))).to.deep.equal(['budget web-1']);
    });
  });

  it('takes a percentage of all the workloads that a budget selects, by any kind of selector', () => {
    const selector = { matchExpressions: [{ key: 'app', operator: 'In', values: ['web', 'api'] }] };
    const script = web(3, { selector, maxUnavailable: '50%' }).deployment(0, 'api', 3).deployment(0, 'db', 2);
    for (const [index, uid] of ['db-0', 'web-0', 'web-1', 'api-0', 'api-1'].entries()) script.evict(5000 + index, uid);
    expect(blamed(script)).to.deep.equal(['budget api-1']);
  });

  it('judges each eviction by the budget as it was then', () => {
    const script = web(3, { minAvailable: 1 }).evict(3000, 'web-0').budget(6000, 'web', { minAvailable: 2 });
    expect(blamed(script.evict(9000, 'web-1'))).to.deep.equal(['budget web-1']);
  });

  it('claims nothing where it does not know the scale', () => {
    const script = workloadHistory().podOf(1, 'Store/db', 'db-0').budget(100, 'db', { maxUnavailable: 0 });
    expect(judge(script.evict(5000, 'db-0').end(6000))).to.deep.include({
      verdict: 'pass',
      checks: { met: 1, violated: 0, unobserved: 0 },
    });
  });

  describe('against a model of the API server', () => {
    const steps = fc.array(
      fc.record({
        verb: fc.constantFrom('evict', 'evict', 'start', 'sicken'),
        pick: fc.nat(20),
        gapMs: fc.integer({ min: 30, max: 3000 }),
      }),
      { maxLength: 25 },
    );
    const cases = [steps, fc.integer({ min: 1, max: 6 }), fc.integer({ min: 1, max: 6 })];

    /** Its status shows each pod as it was `lagMs` ago, less those that it has evicted. */
    function play(list, replicas, minAvailable, { lagMs = 0, ignoresBudget = false }) {
      const script = web(replicas, { minAvailable });
      const pods = Array.from({ length: replicas }, (_, index) => ({ uid: `web-${index}`, from: 0, to: Infinity }));
      const wrong = [];
      let at = 3000;
      for (const { verb, pick, gapMs } of list) {
        at += verb === 'sicken' || !ignoresBudget ? gapMs : gapMs + 2000;
        const live = pods.filter(({ gone }) => !gone);
        const pod = live[pick % live.length];
        if (verb === 'start' || !pod) {
          pods.push({ uid: `new-${at}`, from: at, to: Infinity });
          script.podOf(at, 'Deployment/web', `new-${at}`);
        } else if (verb === 'sicken') {
          pod.to = Math.min(pod.to, at);
          script.see(at, pod.uid, { ready: undefined });
        } else {
          const healthy = pods.filter(
            ({ from, to, takenOff }) => !takenOff && from <= at - lagMs && to > at - lagMs,
          ).length;
          const isAllowed = healthy - Number(pod.to > at) >= minAvailable;
          if (isAllowed || ignoresBudget) {
            Object.assign(pod, { gone: true, takenOff: pod.to > at, to: Math.min(pod.to, at) });
            script.evict(at, pod.uid);
            if (!isAllowed) wrong.push(`budget ${pod.uid}`);
          } else script.refuse(at, pod.uid);
        }
      }
      return { wrong, found: judge(script.end(at + 100)).violations.map(({ kind, pod }) => `${kind} ${pod}`) };
    }

    it('never blames one that keeps to its status', () => {
      const property = fc.property(...cases, fc.nat(1990), (list, replicas, least, lagMs) => {
        expect(play(list, replicas, least, { lagMs }).found).to.deep.equal([]);
      });
      fc.assert(property, { seed: 1, numRuns: 500 });
    });

    it('finds exactly the wrong evictions of one that ignores the budget', () => {
      let faults = 0;
      const property = fc.property(...cases, (list, replicas, least) => {
        const { wrong, found } = play(list, replicas, least, { ignoresBudget: true });
        faults += wrong.length;
        expect(found).to.deep.equal(wrong);
      });
      fc.assert(property, { seed: 1, numRuns: 500 });
      expect(faults).to.be.above(100);
    });
  });
});
