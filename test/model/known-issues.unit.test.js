import { expect } from 'chai';
import { affects, KNOWN_ISSUES } from '#lib/model/known-issues.js';
import { compareVersions } from '#lib/model/kubernetes/version.js';
import { WORKLOAD_ISSUES } from '../drains/bug-histories.js';
import { history } from '../support/history.js';
import { DEVICE_ISSUES } from './device-bug-histories.js';
import { outcomeOf } from './outcome.js';

const [A, B] = ['a:NoExecute', 'b:NoExecute'];
const UNREACHABLE = 'node.kubernetes.io/unreachable';
const DAEMON = { owner: 'DaemonSet/dns' };
const tainted = (h, ...tolerates) => h.pod(0, 'p', tolerates).taint(10_000, A);
const succeeded = (h, at, tolerates = [`${A} for 1s`], options = {}) =>
  tainted(h, `${A} for 1s`)
    .see(11_020, 'p', { gone: true })
    .pod(at, 'q', tolerates, { name: 'p', ...options });
const heldDelete = (h) => h.fault(11_015, 11_415, 'hold-reply', 'DELETE of pod p');
const replaced = (h, at) =>
  succeeded(heldDelete(h), 13_000)
    .delete(13_300, 'q')
    .pod(at, 'r', [`${A} for 1s`], { name: 'p' });
const extended = (h) => tainted(h, `${A} for 8s`).tolerate(11_000, 'p', [`${A} for 20s`]);
const secondShorter = (h) => tainted(h, `${A} for 20s`, `${B} for 1s`).taint(11_000, B);
const partlyUntainted = (h) =>
  h
    .pod(0, 'p', [`${A} for 8s`, B])
    .taint(10_000, `${A} ${B}`)
    .taint(11_000, 'a-');
const restarted = (h) => tainted(h, `${A} for 8s`).fault(14_000, 15_000, 'restart');
const boundAfterUntaint = (h, at) => h.taint(0, A).taint(10_000, 'a-').pod(at, 'p');
const toleratedThenTainted = (h, at) =>
  h
    .pod(0, 'p')
    .tolerate(10_000, 'p', [A])
    .taint(at, A)
    .evicted(at + 40, 'p');
const untaintedThenShortened = (h, at) =>
  tainted(h, A)
    .taint(12_000, 'a-')
    .tolerate(at, 'p', [`${A} for 0s`])
    .evicted(at + 40, 'p');
const moved = (h, name = 'p') =>
  tainted(h, `${A} for 8s`).delete(12_000, 'p').pod(12_100, 'q', [], { name, node: 'n2' });
const podWatchHeld = (h) => h.fault(11_000, 19_000, 'hold-watch');
const outlasted = (h, at) =>
  h
    .pod(0, 'p', [`${A} for 8s`])
    .fault(11_010, 13_000, 'hold-watch')
    .delete(11_000, 'p')
    .pod(11_100, 'q', [`${A} for 1s`], { name: 'p' })
    .taint(at, A)
    .evicted(at + 8030, 'q');
const outgrown = (h, at) =>
  h
    .pod(0, 'p')
    .fault(11_010, 13_000, 'hold-watch')
    .delete(11_000, 'p')
    .pod(11_100, 'q', [A], { name: 'p' })
    .taint(at, A)
    .evicted(at + 30, 'q');
const orphaned = (h, at) => succeeded(heldDelete(h), at, [`${A} for 8s`]).taint(13_000, 'a-');
const swapped = (h, at) =>
  h
    .pod(0, 'p', [`${A} for 8s`])
    .taint(10_000, B)
    .taint(10_025, 'b-')
    .taint(at, A)
    .evicted(10_060, 'p')
    .see(11_100, 'p', { gone: true })
    .pod(13_000, 'q', [A], { name: 'p' });
const patchedAway = (h, repliedAt, how = { gone: true }) => {
  const builder = tainted(history({ ...h.entries()[0], callsRecorded: true }));
  return builder
    .add(10_030, 'call', { id: 99, method: 'PATCH', resource: 'pods', name: 'p', by: 'node-taint-controller' })
    .add(repliedAt, 'reply', { id: 99, status: 200 })
    .delete(10_040, 'p')
    .pod(10_100, 'q', [A], { name: 'p' })
    .see(10_300, 'q', how);
};
const refusedTwice = (h, toleration, at = 10_200) =>
  tainted(h)
    .fault(10_015, 12_015, 'fail', 'DELETE of pod p')
    .delete(10_100, 'p')
    .pod(at, 'q', [toleration], { name: 'p' });
const erased = (h) => h.taint(10_000, 'a:NoSchedule').taint(10_400, 'a-', { foreign: true });
const patched = (h) =>
  h.add(9900, 'call', { method: 'PATCH', resource: 'nodes', name: 'n1', by: 'controller-manager' });
const lifted = (h) => {
  const ready = 'Unknown';
  h.add(0, 'action', { id: 99, verb: 'set-health', node: 'n1', health: 'silent' });
  h.taint(5000, `${UNREACHABLE}:NoSchedule ${UNREACHABLE}:NoExecute`, { foreign: true, ready });
  return h.taint(10_000, `${UNREACHABLE}-`, { ready });
};
const scheduleBack = (h) => h.taint(10_100, `${UNREACHABLE}:NoSchedule`, { foreign: true, ready: 'Unknown' });
const surged = (h, tolerates) =>
  h
    .taint(0, 'a:NoSchedule')
    .pod(3000, 'old', ['a'], DAEMON)
    .pod(10_000, 'new', tolerates, { ...DAEMON, node: null, pinnedTo: 'n1' })
    .failedAssertion(20_000, 'nothingPending');
const barred = (h) => h.pod(0, 'p', [], DAEMON).taint(10_000, 'a:NoSchedule');
const miscounted = (h) => h.failedAssertion(20_000, 'status', 'to report numberMisscheduled 0');

/** For each issue: histories that show it, near misses that must not pass for it, and versions with and without it. */
const ISSUES = {
  ...WORKLOAD_ISSUES,
  ...DEVICE_ISSUES,
  '#107543': {
    has: ['1.18.8', '1.25.3', '1.32.3', 'v1.27.6+f67aeb3', 'v1.30.4-eks-a737599'],
    lacks: ['1.33.0', '1.33.4', '1.34.3', 'v1.33.1-gke.1584000', 'v1.33.3+k3s1'],
    shows: {
      'a successor born after a held reply is never evicted': (h) => succeeded(heldDelete(h), 13_000),
      'the same, unaided': (h) => succeeded(h, 13_000),
      'the successor is replaced before the controller sees it go': (h) => replaced(h, 13_330),
    },
    misses: {
      'the controller saw the successor go before a third came': (h) => replaced(h, 16_000),
      'the survivor has another name': (h) => succeeded(h, 13_000, undefined, { name: 'q' }),
      'the successor tolerates nothing': (h) => succeeded(h, 13_000, []),
      'the harness deleted the first pod as it fell due': (h) =>
        tainted(h, `${A} for 1s`)
          .delete(11_010, 'p')
          .pod(15_000, 'q', [`${A} for 1s`], { name: 'p' }),
      'the successor goes late': (h) => succeeded(h, 13_000).evicted(19_000, 'q'),
      'the harness deleted the first pod before it was due': (h) =>
        tainted(h, `${A} for 8s`)
          .delete(11_000, 'p')
          .pod(15_000, 'q', [`${A} for 1s`], { name: 'p' }),
    },
  },
  'namesake-during-delete': {
    has: ['1.34.3', '1.32.3'],
    shows: {
      'a successor born while the reply is held is never evicted': (h) => succeeded(heldDelete(h), 11_100),
      'a later taint starts its timer': (h) =>
        succeeded(heldDelete(h), 11_100, [`${A} for 1s`, B])
          .taint(15_000, B)
          .evicted(16_020, 'q'),
    },
    misses: {
      'it was born afterwards': (h) => succeeded(heldDelete(h), 13_000),
      'it goes late with nothing to start its timer': (h) => succeeded(heldDelete(h), 11_100).evicted(16_020, 'q'),
    },
  },
  '#140639': {
    has: ['1.34.3', '1.25.3', '1.32.3'],
    shows: {
      'a pod whose DELETE failed stays': (h) => tainted(h).fault(10_015, 12_015, 'fail', 'DELETE of pod p'),
      'its successor meets the same fault': (h) => refusedTwice(h, `${A} for 1s`),
      'a timer that was never rescheduled meets the fault': (h) =>
        secondShorter(h).fault(30_015, 31_015, 'fail', 'DELETE of pod p'),
    },
    misses: {
      'the DELETE was late, by no timer': (h) => tainted(h).fault(20_015, 21_015, 'fail', 'DELETE of pod p'),
      'the fault was over before its successor fell due': (h) => refusedTwice(h, `${A} for 5s`, 11_000),
      'another pod’s DELETE failed': (h) => tainted(h).fault(10_015, 12_015, 'fail', 'DELETE of pod top'),
      'the DELETE was only held': (h) => tainted(h).fault(10_015, 12_015, 'hold-request', 'DELETE of pod p'),
    },
  },
  '#108982': {
    has: ['1.34.3', '1.18.8'],
    shows: {
      'an extension is ignored': (h) => extended(h).evicted(18_020, 'p'),
      'a shortening is ignored': (h) =>
        tainted(h, `${A} for 20s`)
          .tolerate(11_000, 'p', [`${A} for 3s`])
          .evicted(30_020, 'p'),
      'a second, shorter taint is ignored': (h) => secondShorter(h).evicted(30_020, 'p'),
      'a removed, shorter taint still counts': (h) =>
        h
          .pod(0, 'p', [`${A} for 20s`, `${B} for 5s`])
          .taint(10_000, `${A} ${B}`)
          .taint(11_000, 'b-')
          .evicted(15_020, 'p'),
    },
    misses: {
      'the kept timer is a second short': (h) => extended(h).evicted(17_020, 'p'),
      'the kept timer is seconds long': (h) => secondShorter(h).evicted(34_000, 'p'),
      'the pod outlives the kept timer too': secondShorter,
      'the second taint is not tolerated': (h) => tainted(h, `${A} for 20s`).taint(11_000, B).evicted(30_020, 'p'),
      'the timer outlives an untaint': (h) =>
        tainted(h, `${A} for 20s`).taint(12_000, 'a-').taint(16_000, A).evicted(30_020, 'p'),
    },
  },
  '#90794': {
    has: ['1.18.4', '1.18.8', '1.17.11', '1.16.14', '1.15.12'],
    lacks: ['1.16.15', '1.17.12', 'v1.18.9-eks-d1db3c', '1.19.0', '1.20.3', '1.25.3', '1.34.3'],
    shows: { 'the timer runs on under a taint tolerated for ever': (h) => partlyUntainted(h).evicted(18_020, 'p') },
    misses: {
      'the pod goes at another time': (h) => partlyUntainted(h).evicted(15_000, 'p'),
      'both taints were removed': (h) => partlyUntainted(h).taint(12_000, 'b-').evicted(18_020, 'p'),
    },
  },
  '#108268': {
    has: ['1.34.3', '1.25.3', '1.32.3'],
    shows: { 'the toleration is counted again from the restart': (h) => restarted(h).evicted(23_020, 'p') },
    misses: { 'the pod goes later still': (h) => restarted(h).evicted(28_000, 'p'), 'the pod never goes': restarted },
  },
  '#139992': {
    has: ['1.34.3', '1.25.3', '1.32.3'],
    shows: {
      'a pod bound during a held node watch goes': (h) =>
        boundAfterUntaint(h.fault(9000, 14_000, 'hold-watch'), 13_000).evicted(13_040, 'p'),
      'the same, unaided': (h) => boundAfterUntaint(h, 10_050).evicted(10_090, 'p'),
      'a taint overtakes the edit that tolerates it': (h) => toleratedThenTainted(h, 10_050),
      'an edit overtakes the untaint before it': (h) => untaintedThenShortened(h, 12_050),
    },
    misses: {
      'the toleration was added long before the taint': (h) => toleratedThenTainted(h, 11_000),
      'the edit came long after the untaint': (h) => untaintedThenShortened(h, 13_000),
      'the pod was bound long after the untaint': (h) => boundAfterUntaint(h, 13_000).evicted(13_040, 'p'),
      'the pod goes long after it was bound': (h) => boundAfterUntaint(h, 10_050).evicted(15_000, 'p'),
    },
  },
  'stale-pod-watch': {
    has: ['1.34.3', '1.25.3'],
    shows: {
      'a namesake on a clean node goes by the old timer': (h) => moved(podWatchHeld(h)).evicted(18_020, 'q'),
      'the watch caught up long before, but showed both pods at once': (h) =>
        moved(h.fault(12_010, 12_310, 'hold-watch')).evicted(18_020, 'q'),
      'that taint is timed by the first pod’s longer toleration': (h) => outlasted(h, 12_000),
      'a taint comes while the controller still sees the first pod': (h) => outgrown(h, 12_000),
    },
    misses: {
      'it is timed by the first pod’s toleration after the watch has caught up': (h) => outlasted(h, 16_000),
      'a taint comes after the watch has caught up': (h) => outgrown(h, 16_000),
      'it has another name': (h) => moved(podWatchHeld(h), 'q').evicted(18_020, 'q'),
      'it goes before the old timer': (h) => moved(podWatchHeld(h)).evicted(15_000, 'q'),
      'the controller had six seconds to see the first pod go': (h) => moved(h).evicted(18_020, 'q'),
    },
  },
  'orphaned-timer': {
    has: ['1.34.3', '1.32.3'],
    shows: {
      'a timer set while the reply is held outlives an untaint': (h) => orphaned(h, 11_100).evicted(19_120, 'q'),
      'a stall kept the reply back for longer than the fault did': (h) =>
        orphaned(h, 12_500).add(12_700, 'stall', { from: 10_000, source: 'api' }).evicted(20_520, 'q'),
      'it was set for a taint that had just gone': (h) =>
        succeeded(heldDelete(h), 11_100, [`${A} for 8s`])
          .taint(11_030, 'a-')
          .evicted(19_120, 'q'),
      'it was set for the same pod, while its own eviction for another taint was in flight': (h) =>
        swapped(h, 10_050).evicted(18_070, 'q'),
      'it outlives its pod too': (h) =>
        orphaned(h, 11_100).delete(14_000, 'q').pod(16_000, 'r', [], { name: 'p' }).evicted(19_120, 'r'),
    },
    misses: {
      'its own eviction was over before the second taint came': (h) => swapped(h, 11_000).evicted(19_020, 'q'),
      'the timer was set afterwards': (h) => orphaned(h, 12_500).evicted(20_520, 'q'),
      'the pod goes at another time': (h) => orphaned(h, 11_100).evicted(17_000, 'q'),
    },
  },
  'patch-deletes-next-pod': {
    has: ['1.34.3', '1.32.3'],
    shows: { 'the next pod vanishes while the PATCH is in flight': (h) => patchedAway(h, 10_400) },
    misses: {
      'the PATCH was answered before the next pod came': (h) => patchedAway(h, 10_060),
      'the next pod was given a grace period': (h) => patchedAway(h, 10_400, { deleting: true }),
    },
  },
  'toleration-overflow': {
    has: ['1.34.3', '1.18.8'],
    shows: {
      'the pod goes when the seconds wrap round': (h) => tainted(h, `${A} for 18446744074s`).evicted(10_310, 'p'),
    },
    misses: {
      'it goes at another time': (h) => tainted(h, `${A} for 18446744074s`).evicted(15_000, 'p'),
      'the seconds fit': (h) => tainted(h, `${A} for 9223372036s`).evicted(10_310, 'p'),
    },
  },
  '#128304': {
    has: ['1.25.3', '1.18.8', '1.22.17', '1.23.13', '1.24.7'],
    lacks: ['1.23.14', '1.24.8', 'v1.25.4+77bec7a', '1.26.0', '1.29.4', '1.34.3'],
    shows: {
      'a taint goes with the controller’s PATCH': (h) =>
        erased(patched(h)).failedAssertion(10_400, 'keepTaint', 'to keep a:NoSchedule'),
    },
    misses: {
      'another taint was to be kept': (h) =>
        erased(patched(h)).failedAssertion(10_400, 'keepTaint', 'to keep b:NoSchedule'),
    },
  },
  '#89012': {
    has: ['1.18.8', '1.18.16'],
    lacks: ['1.18.17', '1.19.0', '1.25.3', '1.34.3'],
    shows: {
      'only NoSchedule comes back': (h) =>
        scheduleBack(lifted(h)).failedAssertion(20_000, 'taint', `to have ${UNREACHABLE}:NoExecute`),
    },
    misses: {
      'neither comes back': (h) => lifted(h).failedAssertion(20_000, 'taint', `to have ${UNREACHABLE}:NoExecute`),
    },
  },
  '#118823': {
    has: ['1.22.4', '1.25.3', '1.24.17', 'v1.27.6+f67aeb3', '1.28.2'],
    lacks: ['1.20.3', '1.25.15', '1.26.10', '1.27.7', '1.28.3', '1.29.4', '1.34.3'],
    shows: { 'a new pod waits for a node that it does not tolerate': (h) => surged(h, []) },
    misses: { 'it tolerates the node': (h) => surged(h, ['a']) },
  },
  '#132459': {
    has: ['1.33.4', '1.33.0', '1.34.0'],
    lacks: ['1.32.3', '1.33.6', '1.34.1', '1.34.3', '1.35.0'],
    shows: { 'the count stays up after the untaint': (h) => miscounted(barred(h).taint(12_000, 'a-')) },
    misses: { 'the taint still stands': (h) => miscounted(barred(h)) },
  },
};

describe('known issues', () => {
  for (const [id, { has, lacks = [], shows, misses, start, builder = history }] of Object.entries(ISSUES)) {
    const on = (kubernetes, build) => outcomeOf(build(builder({ kubernetes, ...start })).end(100_000));
    describe(id, () => {
      for (const [title, build] of Object.entries(shows)) {
        it(`${title}: known only on versions that have it`, () => {
          for (const version of has) expect(on(version, build), version).to.equal(`known ${id}`);
          for (const version of [...lacks, 'not a version']) expect(on(version, build), version).to.match(/^fail /);
        });
      }
      for (const [title, build] of Object.entries(misses)) {
        it(`a plain failure if ${title}`, () => expect(on(has[0], build)).to.match(/^fail /));
      }
    });
  }

  it('are each tested above', () => {
    expect(KNOWN_ISSUES.map(({ id }) => id.replace(/^(kubernetes\/kubernetes|evictest\/)/, ''))).to.have.members(
      Object.keys(ISSUES),
    );
  });

  it('link to their report, and list their fixes oldest first', () => {
    for (const issue of KNOWN_ISSUES) {
      const [, number] = issue.id.split('#');
      if (number) expect(issue.links[0]).to.equal(`https://github.com/kubernetes/kubernetes/issues/${number}`);
      expect(issue.fixedIn).to.eql(issue.fixedIn.toSorted(compareVersions));
      expect(issue.fixedIn.filter((version) => affects(issue, version))).to.eql([]);
    }
  });
});
