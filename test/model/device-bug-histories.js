import { deviceHistory } from './device-history.js';

const [A, B] = ['a:NoExecute', 'b:NoExecute'];
const OTHER = { device: 'gpu-1' };
const OLD = { builder: deviceHistory, has: ['1.34.3', '1.33.4'], lacks: ['1.35.0'] };
const OPEN = { builder: deviceHistory, has: ['1.34.3', '1.33.4', '1.37.0'] };
const RELAYED = { ...OLD, start: { callsRecorded: true } };

const EXTENDED = { ofClaim: { forExtendedResource: true } };

const timed = (h) => h.user(0, 'p', [`${A} for 8s`]).taintDevice(10_000, A);
const withdrawn = (h) => h.taintDevice(13_000, `${A}-`).byDevice(18_020, 'p');
const neighbour = (h) => h.user(0, 'p').taintDevice(5000, B, OTHER);
const refused = (h, count, name = 'p') => {
  h.user(0, 'p').taintDevice(10_000, A);
  for (let index = 0; index < count; index += 1) h.call(10_030 + 15 * index, name, 10_032 + 15 * index, 500);
  return h;
};
const firstEvicted = (h, repliedAt) =>
  h
    .user(0, 'p')
    .taintDevice(10_000, A)
    .call(10_030, 'p', repliedAt)
    .see(10_040, 'p', { gone: true, disruption: 'DeletionByDeviceTaintManager' });
const nextPod = (h, at) => h.user(at, 'q', [`${A} for 8s`], { name: 'p' });
const succeeded = (h, repliedAt) => nextPod(firstEvicted(h, repliedAt), 10_500).taintDevice(13_000, `${A}-`);
const afterTheTaint = (h, repliedAt, cameAt = 11_000) =>
  nextPod(firstEvicted(h, repliedAt).taintDevice(10_200, `${A}-`), cameAt).byDevice(18_020, 'q');
const sharing = (h) => h.user(1000, 'p', [`${A} for 8s`]).user(1100, 'q', [], { claim: 'p' });
const afterUntaint = (h, at) =>
  h
    .taintDevice(1000, A)
    .taintDevice(10_000, `${A}-`)
    .user(at, 'p')
    .byDevice(at + 60, 'p');
const tolerating = (h, toleration, options) => h.user(0, 'p', [toleration], options).taintDevice(10_000, A);

/** In the form of the table in known-issues.unit.test.js. */
export const DEVICE_ISSUES = {
  '#141290': {
    builder: deviceHistory,
    has: ['1.34.3', '1.36.1', '1.37.1'],
    lacks: ['1.33.4', '1.38.0'],
    shows: {
      'a rule taints its device': (h) => h.user(0, 'p', [], EXTENDED).taintDevice(10_000, A),
      'the driver does': (h) => h.user(0, 'p', [], EXTENDED).taintDevice(10_000, A, { by: 'driver' }),
    },
    misses: {
      'the claim only has such a name': (h) =>
        h.user(0, 'p', [], { claim: 'p-extended-resources-x7k2p' }).taintDevice(10_000, A),
      'the pod is evicted late': (h) => h.user(0, 'p', [], EXTENDED).taintDevice(10_000, A).byDevice(15_000, 'p'),
      'it is evicted with no taint': (h) => h.user(0, 'p', [], EXTENDED).byDevice(15_000, 'p'),
      'a pod with a plain claim stays too': (h) => h.user(0, 'p', [], EXTENDED).user(0, 'q').taintDevice(10_000, A),
      'its node is tainted too': (h) => h.user(0, 'p', [], EXTENDED).taintDevice(10_000, A).taint(10_000, B),
    },
  },
  'deleted-device-rule': {
    ...OLD,
    shows: {
      'the rule was touched while it stood': (h) => withdrawn(timed(h).touchRule(11_000)),
      'a class was written while it stood': (h) => withdrawn(timed(h).add(11_000, 'device-class', { name: 'c' })),
      'a second rule came in the same moment': (h) => withdrawn(timed(h).taintDevice(10_030, B, OTHER)),
      'the pod came long after the rule had gone': (h) => afterUntaint(h.taintDevice(500, A).touchRule(5000), 20_000),
      'the timer outlives the old copy, as nothing can cancel it': (h) =>
        afterTheTaint(h, 11_500, 10_400)
          .touchRule(10_100)
          .taintDevice(13_000, B, { ...OTHER, by: 'driver' }),
    },
    misses: {
      'nothing was written while the rule stood': (h) => withdrawn(timed(h)),
      'the class was written before the rule': (h) => withdrawn(timed(h).add(5000, 'device-class', { name: 'c' })),
      'the class was written after the rule had gone': (h) =>
        withdrawn(timed(h).add(15_000, 'device-class', { name: 'c' })),
      'only the slice was touched': (h) => withdrawn(timed(h).slice(11_500)),
      'the pod goes at another time': (h) =>
        timed(h).touchRule(11_000).taintDevice(13_000, `${A}-`).byDevice(16_000, 'p'),
      'the pool has had a new generation since': (h) =>
        withdrawn(
          timed(h)
            .touchRule(11_000)
            .taintDevice(12_000, B, { ...OTHER, by: 'driver' }),
        ),
      'the controller has restarted since': (h) =>
        withdrawn(timed(h).touchRule(11_000).fault(11_500, 12_500, 'restart')),
      'the rule still stands and the pod stays': (h) => timed(h).touchRule(11_000),
    },
  },
  'hidden-device-taint': {
    ...OLD,
    shows: {
      'a rule for another device was touched before': (h) =>
        neighbour(h).touchRule(7000, 'gpu-1-b').taintDevice(10_000, A),
      'a later change brings the taint to light': (h) =>
        neighbour(h).touchRule(7000, 'gpu-1-b').taintDevice(10_000, A).slice(15_000).byDevice(15_020, 'p'),
    },
    misses: {
      'that rule was not touched': (h) => neighbour(h).taintDevice(10_000, A),
      'it was touched afterwards': (h) => neighbour(h).taintDevice(10_000, A).touchRule(11_000, 'gpu-1-b'),
      'the taint came with a new generation': (h) =>
        neighbour(h).touchRule(7000, 'gpu-1-b').taintDevice(10_000, A, { by: 'driver' }),
      'the pod goes late with no change to cause it': (h) =>
        neighbour(h).touchRule(7000, 'gpu-1-b').taintDevice(10_000, A).byDevice(15_020, 'p'),
    },
  },
  'device-delete-given-up': {
    ...RELAYED,
    shows: {
      'five tries were refused': (h) => refused(h, 5),
      'a second taint changes nothing': (h) => refused(h, 5).taintDevice(12_000, B),
    },
    misses: {
      'the taint went, and a new one came': (h) => refused(h, 5).taintDevice(11_000, `${A}-`).taintDevice(12_000, B),
      'it gave up after one': (h) => refused(h, 1),
      'they were about another pod': (h) => refused(h, 5, 'q'),
    },
  },
  'orphaned-device-timer': {
    ...RELAYED,
    shows: {
      'the next pod came while the reply was held': (h) => succeeded(h, 11_000).byDevice(18_020, 'q'),
      'the taint had gone by then, and its watch was held': (h) =>
        afterTheTaint(h.holdWatch(10_100, 12_000, 'devicetaintrules', 'n1/gpu-0'), 11_500),
    },
    misses: {
      'the taint had gone by then, and no watch was held': (h) => afterTheTaint(h, 11_500),
      'its watch was held, and the reply was not': (h) =>
        afterTheTaint(h.holdWatch(10_100, 12_000, 'devicetaintrules', 'n1/gpu-0'), 10_050),
      'the reply came before the next pod': (h) => succeeded(h, 10_050).byDevice(18_020, 'q'),
      'the pod goes at another time': (h) => succeeded(h, 11_000).byDevice(16_000, 'q'),
    },
  },
  'shared-claim-skipped': {
    ...OLD,
    lacks: ['1.37.0'],
    shows: {
      'the first pod is gone and still listed': (h) => sharing(h).delete(5000, 'p').taintDevice(10_000, A),
      'the untaint comes in that time': (h) =>
        sharing(h).taintDevice(10_000, A).delete(11_000, 'p').taintDevice(13_000, `${A}-`).byDevice(18_020, 'q'),
      'the controller has not seen the first pod yet': (h) =>
        sharing(h.holdWatch(0, 12_000, 'pods', 'p'))
          .taintDevice(10_000, A)
          .byDevice(18_020, 'p'),
    },
    misses: {
      'the first pod had left the list': (h) => sharing(h).delete(5000, 'p').release(5100, 'p').taintDevice(10_000, A),
      'it left the list long before the end': (h) =>
        sharing(h).delete(5000, 'p').taintDevice(10_000, A).release(12_000, 'p'),
      'the missing pod is the second': (h) => sharing(h).delete(5000, 'q').taintDevice(10_000, A),
    },
  },
  'device-watches-out-of-order': {
    ...OPEN,
    shows: {
      'the watch of the rule is held': (h) =>
        afterUntaint(h.holdWatch(9000, 14_000, 'devicetaintrules', 'n1/gpu-0'), 13_000),
      'the same, unaided': (h) => afterUntaint(h, 10_050),
    },
    misses: {
      'the pod came long after the untaint': (h) => afterUntaint(h, 13_000),
      'the watch of another rule is held': (h) =>
        afterUntaint(h.holdWatch(9000, 14_000, 'devicetaintrules', 'n1/gpu-1'), 13_000),
    },
  },
  '#134434': {
    ...OLD,
    shows: { 'the allocation lacks the toleration': (h) => tolerating(h, A, { copied: false }).byDevice(10_040, 'p') },
    misses: {
      'the allocation has it': (h) => tolerating(h, A).byDevice(10_040, 'p'),
      'the pod goes later': (h) => tolerating(h, A, { copied: false }).byDevice(15_000, 'p'),
    },
  },
  'empty-device-toleration': {
    ...OPEN,
    shows: {
      'the toleration is empty': (h) => tolerating(h, '*').byDevice(10_040, 'p'),
      'it has a key and no effect': (h) => tolerating(h, 'a').byDevice(10_040, 'p'),
    },
    misses: {
      'it has the effect': (h) => tolerating(h, '*:NoExecute').byDevice(10_040, 'p'),
      'the pod goes later': (h) => tolerating(h, '*').byDevice(15_000, 'p'),
    },
  },
  'device-toleration-overflow': {
    ...OPEN,
    shows: { 'the seconds wrap round': (h) => tolerating(h, `${A} for 18446744074s`).byDevice(10_310, 'p') },
    misses: { 'the seconds fit': (h) => tolerating(h, `${A} for 9223372036s`).byDevice(10_310, 'p') },
  },
};
