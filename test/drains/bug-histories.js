// Histories of the known bugs in the garbage collector, the Job controller and the DaemonSet controller.

export const OUT = 'node.kubernetes.io/out-of-service';
export const setHealth = (h, at, health) => h.add(at, 'action', { id: -at, verb: 'set-health', node: 'n1', health });

/** The pod is Terminating on a dead node from 5 s, and the taint is removed at 6 s. */
export const withdrawn = (h) =>
  setHealth(h.pod(0, 'p'), 1000, 'silent').taint(5000, `${OUT}:NoExecute`).evicted(5030, 'p').taint(6000, `${OUT}-`);
export const forced = (h, at) => h.see(at, 'p', { phase: 'Failed' }).see(at + 10, 'p', { gone: true });
const held = (h, node = 'n1') => withdrawn(h).fault(6005, 31_000, 'hold-watch', `the watch on node ${node}`);

const JOB = { owner: 'Job/batch' };
/** Of two completions, one has succeeded and is evicted at 5 s. The other pod tolerates the taint. */
const job = (h, phase = 'Succeeded') =>
  h
    .add(0, 'workload', { object: 'Job/batch', namespace: 'test', replicas: 2, completions: 2 })
    .pod(10, 'done', [], JOB)
    .pod(10, 'busy', ['a:NoExecute'], JOB)
    .see(1000, 'done', { phase })
    .taint(5000, 'a:NoExecute')
    .evicted(5030, 'done', { gone: true })
    .pod(5100, 'again', [], { ...JOB, node: null });
const ofJob = (h, check, about) => h.failedAssertion(9000, check, 'x', { about: { workload: 'Job/batch', ...about } });

function agent(h, first, second, check = 'ready', at = 9000) {
  const owner = 'DaemonSet/agent';
  for (const node of ['n1', 'n2']) h.add(0, 'node', { node, taints: [], ready: 'True', initial: true });
  h.add(0, 'workload', { object: owner, namespace: 'test', template: { tolerations: [] } });
  h.pod(10, 'a', [], { owner }).pod(10, 'b', [], { owner, node: 'n2' }).see(1000, 'a', first).see(1000, 'b', second);
  return h.failedAssertion(at, check, 'x', { about: { workload: owner } });
}
const [DONE, READY] = [{ phase: 'Succeeded' }, { ready: true }];

const TRACKING = 'batch.kubernetes.io/job-tracking';
/** Of a Job's three ready pods, those named are evicted at 5 s, and stop at once. */
function parallel(h, { evicted = ['a'], spec, ...fields } = {}) {
  h.add(0, 'workload', { object: 'Job/batch', namespace: 'test', replicas: 3, completions: 3, ...spec });
  for (const uid of ['a', 'b', 'c'])
    h.pod(10, uid, evicted.includes(uid) ? [] : ['a:NoExecute'], JOB).see(20, uid, READY);
  h.taint(5000, 'a:NoExecute');
  for (const uid of evicted) h.evicted(5030, uid, { phase: 'Failed', finalizers: [TRACKING], ...fields });
  return h;
}
/** The scenario gives up on pod a, which is gone later. */
const gaveUp = (h, { at = 11_000, goneAt = 14_500, check = 'drain', stillThere = ['a'] } = {}) =>
  h.failedAssertion(at, check, 'x', { stillThere }).see(goneAt, 'a', { gone: true });

export const WORKLOAD_ISSUES = {
  '#139428': {
    start: { workloadsRecorded: true },
    has: ['1.34.3', '1.32.0', '1.33.13', '1.36.4'],
    lacks: ['1.29.4', '1.31.4', '1.34.12', '1.35.9', '1.36.5', '1.37.0'],
    shows: {
      'a drain gives up in the back-off': (h) => gaveUp(parallel(h)),
      'the pod is expected to be gone': (h) => gaveUp(parallel(h), { check: 'gone' }),
      'two failures double the back-off': (h) =>
        gaveUp(parallel(h, { evicted: ['a', 'b'] }), { at: 22_000, goneAt: 24_500, stillThere: ['a', 'b'] }).see(
          24_500,
          'b',
          { gone: true },
        ),
      'the status does not count the pod': (h) =>
        ofJob(parallel(h), 'status', { field: 'failed', value: 1 }).see(14_500, 'a', { gone: true }),
    },
    misses: {
      'no other pod is ready': (h) => gaveUp(parallel(h, { evicted: ['a', 'b', 'c'] })),
      'the other pods stopped being ready long before': (h) =>
        gaveUp(parallel(h).see(7000, 'b', { ready: undefined }).see(7000, 'c', { ready: undefined })),
      'another finalizer holds it too': (h) => gaveUp(parallel(h, { finalizers: [TRACKING, 'example.com/hold'] })),
      'its containers still run': (h) => gaveUp(parallel(h, { phase: 'Running' })),
      'the controller has had no time': (h) => gaveUp(parallel(h), { at: 5500 }),
      'it stays after the back-off': (h) => gaveUp(parallel(h), { goneAt: 30_000 }),
      'it has been replaced': (h) => gaveUp(parallel(h).pod(7000, 'd', [], { ...JOB, node: 'n2' })),
      'the Job backs off for each index': (h) => gaveUp(parallel(h, { spec: { backsOffPerIndex: true } })),
      'another pod holds the drain up too': (h) => gaveUp(parallel(h), { stillThere: ['a', 'b'] }),
      'the assertion is about something else': (h) => ofJob(parallel(h), 'running').see(14_500, 'a', { gone: true }),
      'the status is expected to count more': (h) =>
        ofJob(parallel(h), 'status', { field: 'failed', value: 2 }).see(14_500, 'a', { gone: true }),
    },
  },
  '#141887': {
    has: ['1.34.3', '1.26.0'],
    lacks: ['1.25.3'],
    shows: {
      'the pod is force-deleted while the node watch is held': (h) => forced(held(h), 21_000),
      'that happens within the lag budget': (h) => forced(held(h), 6500),
      'a finalizer keeps its object': (h) => held(h).see(21_000, 'p', { phase: 'Failed' }),
    },
    misses: {
      'no watch is held': (h) => forced(withdrawn(h), 21_000),
      "another node's watch is held": (h) => forced(held(h, 'n2'), 21_000),
      'the watch was released long before': (h) => forced(held(h), 35_000),
    },
  },
  '#96363': {
    start: { workloadsRecorded: true },
    has: ['1.18.8', '1.24.17'],
    lacks: ['1.25.0', '1.34.3'],
    shows: {
      'a pod beyond the completions is Pending': (h) => ofJob(job(h), 'nothingPending'),
      'that pod is all that does not run': (h) => ofJob(job(h).see(6000, 'busy', { ready: true }), 'running'),
      'the count of Succeeded pods falls': (h) => ofJob(job(h), 'status', { field: 'succeeded', value: 1 }),
    },
    misses: {
      'the evicted pod had not finished': (h) => ofJob(job(h, 'Running'), 'nothingPending'),
      'the unfinished pod is lost too': (h) => ofJob(job(h).see(6000, 'busy', { phase: 'Failed' }), 'running'),
      'the count was never that high': (h) => ofJob(job(h), 'status', { field: 'succeeded', value: 2 }),
      'another pod is Pending too': (h) =>
        ofJob(job(h).pod(6000, 'other', [], { node: null }), 'nothingPending', { workload: undefined }),
    },
  },
  '#117018': {
    start: { workloadsRecorded: true },
    has: ['1.25.3', '1.18.8', '1.26.4'],
    lacks: ['1.26.5', '1.27.0', '1.34.3'],
    shows: { 'a Succeeded pod is all that is wrong': (h) => agent(h, DONE, READY) },
    misses: {
      'the pod has Failed': (h) => agent(h, { phase: 'Failed' }, READY),
      'another pod is not ready': (h) => agent(h, DONE, { phase: 'Running' }),
      'the assertion is about something else': (h) => agent(h, DONE, READY, 'runOn'),
      'the controller has had no time to replace it': (h) => agent(h, DONE, READY, 'ready', 1100),
    },
  },
};
