import { expect } from 'chai';
import { flawOf } from '#lib/history/read-history.js';
import { stateOfClaim, stateOfRule, stateOfSlice } from '#lib/kube/recorder/device-states.js';
import { stateOfPod } from '#lib/kube/recorder/pod-state.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { settledAt } from '#lib/model/settling.js';
import { surelyDueAt } from '#lib/model/waits.js';
import { focusOn } from '#lib/report/focus.js';
import { happeningsOf } from '#lib/report/happenings.js';
import { lanesOf } from '#lib/report/page/lanes.js';
import { deviceHistory } from './device-history.js';
import { outcomeOf } from './outcome.js';
import { textsOf } from '../support/remarks.js';

const [A, B] = ['a:NoExecute', 'b:NoExecute'];
const tainted = (h, ...tolerates) => h.user(0, 'p', tolerates).taintDevice(10_700, A);
const both = (h) => h.user(0, 'p', [`${A} for 8s`], { podTolerates: [`${B} for 4s`] }).taintDevice(10_000, A);

const byClass = (h, className) =>
  h.user(0, 'p', [], { className }).taintDevice(10_000, A, { selector: { byAttributes: true, className: 'gpu' } });
/** The claim is reserved for the PodGroup "team", and lists no pod. */
const inGroup = (h, group = { name: 'team', claims: ['shared'] }) =>
  h
    .user(0, 'p', [], {
      claim: 'shared',
      ofClaim: { reservedFor: [], reservedForGroups: ['team'] },
      fields: { traits: { group } },
    })
    .taintDevice(10_000, A);

/** The expected outcome, and the history. */
const CASES = {
  'an untolerated taint evicts immediately': ['pass', (h) => tainted(h).byDevice(10_740, 'p')],
  'and must evict': ['fail never', (h) => tainted(h)],
  'seconds count from timeAdded, which is rounded down': [
    'pass',
    (h) => tainted(h, `${A} for 4s`).byDevice(14_020, 'p'),
  ],
  'and from no sooner': ['fail early', (h) => tainted(h, `${A} for 4s`).byDevice(13_900, 'p')],
  'nor from the write': ['fail late', (h) => tainted(h, `${A} for 4s`).byDevice(16_400, 'p')],
  'a timeAdded in the past counts': [
    'pass',
    (h) =>
      h
        .user(0, 'p', [`${A} for 60s`])
        .taintDevice(10_000, A, { ageMs: 58_000 })
        .byDevice(12_020, 'p'),
  ],
  'a pod that comes later gets no time of its own': [
    'fail late',
    (h) =>
      h
        .taintDevice(1000, A)
        .user(10_000, 'p', [`${A} for 4s`])
        .byDevice(14_060, 'p'),
  ],
  'a restart does not count again': [
    'fail late',
    (h) => tainted(h, `${A} for 8s`).fault(14_000, 15_000, 'restart').byDevice(23_020, 'p'),
  ],
  'a held watch does not move a deadline that lies after it': [
    'fail late',
    (h) => tainted(h.holdWatch(10_000, 14_000, 'devicetaintrules'), `${A} for 8s`).byDevice(21_000, 'p'),
  ],
  'but holds back an eviction that is due in it': [
    'pass',
    (h) => tainted(h.holdWatch(10_000, 14_000, 'devicetaintrules')).byDevice(14_020, 'p'),
  ],
  'a held watch of nodes excuses nothing': [
    'fail late',
    (h) => tainted(h.holdWatch(10_000, 14_000, 'nodes')).byDevice(14_020, 'p'),
  ],
  'a toleration with no limit wins, in any place': [
    'fail spurious',
    (h) => tainted(h, `${A} for 4s`, A).byDevice(14_020, 'p'),
  ],
  'of two limits, the shorter counts': [
    'pass',
    (h) => tainted(h, `${A} for 9s`, '*:NoExecute for 4s').byDevice(14_020, 'p'),
  ],
  'the pod’s own tolerations do not count': [
    'fail never',
    (h) => h.user(0, 'p', [], { podTolerates: [A] }).taintDevice(10_000, A),
  ],
  'NoSchedule evicts nothing': [
    'fail spurious',
    (h) => h.user(0, 'p').taintDevice(10_000, 'a:NoSchedule').byDevice(10_040, 'p'),
  ],
  'another device’s taint evicts nothing': [
    'fail spurious',
    (h) => h.user(0, 'p').taintDevice(10_000, A, { device: 'gpu-1' }).byDevice(10_040, 'p'),
  ],
  'any device of a claim does': [
    'fail never',
    (h) => h.user(0, 'p', [], { devices: ['gpu-1', 'gpu-0'] }).taintDevice(10_000, A),
  ],
  'an untaint cancels': ['pass', (h) => tainted(h, `${A} for 8s`).taintDevice(12_000, `${A}-`)],
  'a retaint counts from its own timeAdded': [
    'fail early',
    (h) => tainted(h, `${A} for 8s`).taintDevice(12_000, `${A}-`).taintDevice(12_050, A).byDevice(18_020, 'p'),
  ],
  'the driver’s taint stays when the same one of a rule goes': [
    'fail never',
    (h) => tainted(h, `${A} for 8s`).taintDevice(12_000, A, { by: 'driver' }).taintDevice(13_000, `${A}-`),
  ],
  'a claim that is no longer reserved for the pod does not count': [
    'pass',
    (h) => tainted(h, `${A} for 8s`).release(12_000, 'p'),
  ],
  'a rule that selects by attributes may or may not evict': [
    'pass',
    (h) =>
      h
        .user(0, 'p')
        .user(0, 'q')
        .taintDevice(10_000, A, { selector: { byAttributes: true } })
        .byDevice(10_040, 'p'),
  ],
  'one that evicts nothing proves nothing': ['inconclusive', (h) => byClass(h, 'other')],
  'unless the pod is expected to stay': [
    'pass',
    (h) => byClass(h, 'other').failedAssertion(15_000, 'running', 'x', { passed: true, about: { workload: 'Pod/p' } }),
  ],
  'a rule for the class that the claim asks for must evict': ['fail never', (h) => byClass(h, 'gpu')],
  'a claim for a PodGroup counts for the pods of that group': ['pass', (h) => inGroup(h).byDevice(10_040, 'p')],
  'which must be evicted': ['fail never', (h) => inGroup(h)],
  'also one that joins later': [
    'fail never',
    (h) =>
      inGroup(h)
        .byDevice(10_040, 'p')
        .pod(20_000, 'q', [], { fields: { traits: { group: { name: 'team', claims: ['shared'] } } } }),
  ],
  'but not for those of another group': [
    'fail spurious',
    (h) => inGroup(h, { name: 'other', claims: ['shared'] }).byDevice(10_040, 'p'),
  ],
  'nor for one that does not name the claim': [
    'fail spurious',
    (h) => inGroup(h, { name: 'team', claims: ['own'] }).byDevice(10_040, 'p'),
  ],
  'under both kinds of taint, the sooner evicts': ['pass', (h) => both(h).taint(11_000, B).byNode(15_020, 'p')],
  'and the other does not cover for it': ['fail late', (h) => both(h).taint(11_000, B).byDevice(18_020, 'p')],
  'the device controller may not evict for the node’s taint': [
    'fail early',
    (h) => both(h).taint(11_000, B).byDevice(15_020, 'p'),
  ],
  'nor the node controller for the device’s': ['fail spurious', (h) => both(h).byNode(18_020, 'p')],
};

describe('the deadline rule for device taints', () => {
  for (const [title, [expected, build]] of Object.entries(CASES)) {
    it(title, () => {
      const entries = build(deviceHistory()).end(100_000);
      expect(entries.map((entry) => flawOf(entry)).filter(Boolean)).to.eql([]);
      expect(outcomeOf(entries)).to.equal(expected);
    });
  }

  it('allows the whole second in which timeAdded may lie, where the cluster has another clock', () => {
    const at = (time) =>
      outcomeOf(
        tainted(deviceHistory({ cluster: 'existing' }), `${A} for 4s`)
          .byDevice(time, 'p')
          .end(1e5),
      );
    expect([13_600, 13_750, 16_700, 16_800].map(at)).to.eql(['fail early', 'pass', 'pass', 'fail late']);
  });

  it('sees a DELETE that is early by less than the delay of the watch, where there is a relay', () => {
    const sentAt = (at) =>
      tainted(deviceHistory({ callsRecorded: true }), `${A} for 4s`)
        .call(at, 'p', 14_030)
        .byDevice(14_040, 'p');
    expect([13_950, 14_005].map((at) => outcomeOf(sentAt(at).end(100_000)))).to.eql(['fail early', 'pass']);
  });

  describe('after refused calls', () => {
    /** Ten tries are refused, and the last back-off ends at 15.87 s. The next try succeeds. */
    const outcomeOn = (kubernetes, retryAt, change = (h) => h) => {
      const h = change(tainted(deviceHistory({ kubernetes, callsRecorded: true })));
      for (let [at, waitMs] = [10_730, 5]; waitMs <= 2560; [at, waitMs] = [at + 2 + waitMs, 2 * waitMs])
        h.call(at, 'p', at + 2, 503);
      return outcomeOf(
        h
          .call(retryAt, 'p', retryAt + 5)
          .byDevice(retryAt + 10, 'p')
          .end(100_000),
      );
    };

    it('allows for the back-off from 1.35', () => expect(outcomeOn('1.35.0', 15_870)).to.equal('pass'));

    it('allows no more than the lag budget after it', () => expect(outcomeOn('1.35.0', 18_000)).to.equal('fail late'));

    it('allows for none before 1.35', () => expect(outcomeOn('1.34.3', 15_870)).to.match(/^fail late/));

    it('allows no new try for a taint that was removed', () => {
      expect(outcomeOn('1.35.0', 15_870, (h) => h.taintDevice(13_400, `${A}-`))).to.equal('fail spurious');
    });
  });

  it('does not call a pod due for a rule that may not select its device', () => {
    const dueFor = (className) => {
      const timeline = Timeline.of(byClass(deviceHistory(), className).entries());
      return surelyDueAt(timeline.pods.get('p'), timeline);
    };
    expect(['gpu', 'other'].map(dueFor)).to.eql([10_010, Infinity]);
  });

  it('names the controller and the device', () => {
    const { violations, evictions } = judge(tainted(deviceHistory(), `${A} for 4s`).byDevice(12_000, 'p').end(1e5));
    expect(violations[0].expected).to.match(
      /evicted by the device taint controller between .* for a:NoExecute on device gpu-0$/,
    );
    expect(evictions[0].device).to.equal('gpu.example.com/n1/gpu-0');
  });

  it('takes the release of an evicted pod’s claim for no withdrawal', () => {
    const entries = tainted(deviceHistory(), `${A} for 4s`).byDevice(14_020, 'p').release(14_100, 'p').end(1e5);
    expect(judge(entries).closeCalls).to.eql([]);
  });

  it('remarks on a running pod that has lost its claim', () => {
    const { remarks } = judge(tainted(deviceHistory(), `${A} for 8s`).release(12_000, 'p').end(1e5));
    expect(textsOf(remarks).join()).to.include('From 12.00 s, no claim was reserved for pod p');
  });

  it('draws a lane for each device, and tells of its taints', () => {
    const entries = tainted(deviceHistory()).taintDevice(11_000, B, { device: 'gpu-2', by: 'driver' }).end(1e5);
    const focus = focusOn(judge(entries), entries, 4);
    const happenings = happeningsOf(focus);
    const lanes = lanesOf(focus, happenings).filter(({ kind }) => kind === 'device');
    expect(lanes.map(({ name, marks }) => [name, ...marks.map(({ label }) => label)])).to.eql([
      ['device gpu-0', 'a:NoExecute, by a rule'],
      ['device gpu-1'],
      ['device gpu-2', 'b:NoExecute, by its driver'],
    ]);
    expect(happenings.find(({ word }) => word === 'taint').text).to.equal(
      'device gpu-0 a:NoExecute, by a rule; timeAdded is 700 ms earlier',
    );
  });

  it('watches a pod that should stay: after any taint, and past a withdrawn deadline', () => {
    const until = (h) => settledAt(Timeline.of(h.add(13_000, 'settling').entries()));
    expect(until(deviceHistory().user(0, 'p').taintDevice(12_000, A, { device: 'gpu-1' }))).to.be.above(16_000);
    expect(until(tainted(deviceHistory(), `${A} for 30s`).taintDevice(12_000, `${A}-`))).to.be.at.least(42_000);
  });

  it('says so when a watch may not read the devices, and blames nobody', () => {
    const h = deviceHistory({ mode: 'watch' }).add(0, 'devices-unread', { resources: ['devicetaintrules'] });
    const { verdict, remarks, deletions } = judge(h.user(0, 'p').byDevice(10_000, 'p').end(1e5));
    expect([verdict, deletions[0].by]).to.eql(['pass', 'taint-controller']);
    expect(textsOf(remarks).join()).to.match(/Device taints are not judged: .* devicetaintrules/);
  });
});

describe('the recorder’s reading of resource.k8s.io', () => {
  const metadata = { name: 'x', namespace: 'test', managedFields: [{ time: '2026-01-01T00:00:09Z' }] };
  const taint = { key: 'a', effect: 'NoExecute', timeAdded: '2026-01-01T00:00:07Z' };
  const tolerations = [{ key: 'a', operator: 'Exists' }];

  it('finds a slice’s taints in each version, with their age, and drops those with no effect', () => {
    const taints = [taint, { ...taint, effect: 'None' }];
    const spec = {
      driver: 'd',
      pool: { name: 'p' },
      devices: [
        { name: 'v1', taints },
        { name: 'beta', basic: { taints } },
      ],
    };
    const { devices } = stateOfSlice({ metadata, spec }, () => undefined);
    expect(devices.map((device) => device.taints.map(({ ageMs }) => ageMs))).to.eql([[2000], [2000]]);
  });

  it('tells a rule with no selector from one with an empty selector', () => {
    const selectorOf = (deviceSelector) => stateOfRule({ metadata, spec: { deviceSelector, taint } }, () => 0).selector;
    expect([selectorOf(undefined), JSON.stringify(selectorOf({}))]).to.eql([undefined, '{}']);
    expect(selectorOf({ deviceClassName: 'c' }).byAttributes).to.equal(true);
  });

  it('finds the class of a rule only where no CEL expression narrows it', () => {
    const classOf = (deviceSelector) =>
      stateOfRule({ metadata, spec: { deviceSelector, taint } }, () => 0).selector.className;
    const selectors = [{ cel: { expression: 'true' } }];
    expect([classOf({ deviceClassName: 'c' }), classOf({ deviceClassName: 'c', selectors })]).to.eql(['c', undefined]);
  });

  it('finds the PodGroups of a claim, and the claims of a pod in a group', () => {
    const reservedFor = [
      { resource: 'pods', name: 'p', uid: '1' },
      { apiGroup: 'scheduling.k8s.io', resource: 'podgroups', name: 'team', uid: '2' },
    ];
    expect(stateOfClaim({ metadata, status: { reservedFor } })).to.deep.include({
      reservedFor: ['1'],
      reservedForGroups: ['team'],
    });
    const spec = {
      containers: [],
      schedulingGroup: { podGroupName: 'team' },
      resourceClaims: [{ resourceClaimName: 'named' }, { resourceClaimTemplateName: 'template' }],
    };
    const pod = { metadata, spec, status: { resourceClaimStatuses: [{ resourceClaimName: 'made' }] } };
    expect(stateOfPod(pod).traits.group).to.eql({ name: 'team', claims: ['named', 'made'] });
  });

  it('takes the tolerations of the request that was allocated, and notes that the allocation lacks them', () => {
    const requests = [
      { name: 'v1', exactly: { tolerations } },
      { name: 'beta', tolerations },
      { name: 'list', firstAvailable: [{ name: 'big' }, { name: 'small', tolerations }] },
    ];
    const results = ['v1', 'beta', 'list/small', 'list/big'].map((request) => ({
      request,
      driver: 'd',
      pool: 'p',
      device: 'g',
    }));
    const { devices } = stateOfClaim({
      metadata,
      spec: { devices: { requests } },
      status: { allocation: { devices: { results } } },
    });
    expect(devices.map((device) => device.tolerations)).to.eql([tolerations, tolerations, tolerations, []]);
    expect(devices.map((device) => device.allocatedTolerations)).to.eql([[], [], [], undefined]);
  });
});
