import { stepFile } from '../steps/load.js';
import { deployment, tolerating } from '../steps/workloads.js';

const ZONE = 'topology.kubernetes.io/zone';
const EBS_ZONE = 'topology.ebs.csi.aws.com/zone';
const zones = (...names) => JSON.stringify(names.map((zone) => ({ labels: { [ZONE]: zone } })));
const create = (...items) => JSON.stringify({ create: { apiVersion: 'v1', kind: 'List', items } });
const object = (apiVersion, kind, metadata, fields) => ({
  apiVersion,
  kind,
  metadata: typeof metadata === 'string' ? { name: metadata } : metadata,
  ...fields,
});
const asks = (spec) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec });
const claim = (spec, metadata = 'data') => object('v1', 'PersistentVolumeClaim', metadata, { spec: asks(spec) });
const storageClass = (name, fields) =>
  object('storage.k8s.io/v1', 'StorageClass', name, {
    provisioner: `${name}.example.test`,
    volumeBindingMode: 'WaitForFirstConsumer',
    ...fields,
  });
const volume = (metadata, spec) =>
  object('v1', 'PersistentVolume', metadata, {
    spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], ...spec },
  });
const tiedTo = (key, value) => ({
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] } },
});

const SOON_EVICTED = tolerating('node.kubernetes.io/unreachable', 1);
const USES_CLAIM = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
const wiki = (replicas = 1, pod = {}) => deployment('wiki', replicas, { ...USES_CLAIM, ...SOON_EVICTED, ...pod });
const statefulSet = (spec, replicas = 1, pod = SOON_EVICTED) => {
  const { create: manifest } = JSON.parse(deployment('store', replicas, pod));
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: asks(spec) }];
  return { ...manifest, kind: 'StatefulSet', spec: { ...manifest.spec, serviceName: 's', volumeClaimTemplates } };
};
const store = (...options) => create(statefulSet(...options));

const on = (nodes, ...steps) => `nodes: ${nodes}\n${stepFile(...steps.flat())}`;
/** The pods start on node 1. */
const first = (...steps) => ['cordon: 2', ...steps, 'uncordon: 2'];
const BACK = '{ expect: ready, within: 15s }';
/** Longer than a volume takes to move. */
const BACK_SOON = '{ expect: ready, within: 5s }';
const DIES = ['failNode: silent', 'expect: evicted'];
const FORCED = '{ delete: store-0, gracePeriodSeconds: 0 }';
const ROLLS = '{ rollOut: wiki, tolerates: [other] }';
const IN_ZONE_A = /node affinity topology.kubernetes.io\/zone=a, .*a node that would fit is cordoned/;
const HELD = /claim data is ReadWriteOnce, and is still attached to the failed node \S+ \(Multi-Attach/;

const BOUND = {
  name: 'data',
  annotations: { 'pv.kubernetes.io/bind-completed': 'yes', 'volume.kubernetes.io/selected-node': 'ip-10-0-0-1' },
};
const dumpedClaim = claim({ storageClassName: 'gp3', volumeName: 'pvc-1234' }, BOUND);
const dumpedVolume = volume('pvc-1234', {
  storageClassName: 'gp3',
  claimRef: { namespace: 'default', name: 'data', uid: '0c5e6f1a-1111-2222-3333-444455556666', resourceVersion: '7' },
  csi: { driver: 'ebs.csi.aws.com', volumeHandle: 'vol-1' },
  ...tiedTo(EBS_ZONE, 'a'),
});
const local = [
  storageClass('by-hand', { provisioner: 'kubernetes.io/no-provisioner' }),
  volume('ssd', {
    storageClassName: 'by-hand',
    local: { path: '/ssd' },
    ...tiedTo('kubernetes.io/hostname', 'rack-a7'),
  }),
];

/** Each file has its verdict, and the words that a failure must have. A scenario that brings a volume runs alone. */
export const VOLUMES = {
  'no-class-stays-in-zone': [on(zones('a', 'b'), first(store()), 'drain: 1', BACK_SOON), 'fail', IN_ZONE_A],
  'unknown-class-stays-in-zone': [
    on(zones('a', 'b'), first(store({ storageClassName: 'gp3' })), 'drain: 1', BACK_SOON),
    'fail',
    IN_ZONE_A,
  ],
  'immediate-stays-in-zone': [
    on(
      zones('a', 'b'),
      create(storageClass('at-once', { volumeBindingMode: 'Immediate' })),
      first(store({ storageClassName: 'at-once' })),
      'drain: 1',
      BACK_SOON,
    ),
    'fail',
    IN_ZONE_A,
  ],
  'class-allows-one-zone': [
    on(
      zones('a', 'b'),
      create(
        storageClass('one-zone', {
          provisioner: 'kubernetes.io/aws-ebs',
          allowedTopologies: [{ matchLabelExpressions: [{ key: EBS_ZONE, values: ['a'] }] }],
        }),
      ),
      store({ storageClassName: 'one-zone' }),
      'drain: 1',
      BACK_SOON,
    ),
    'fail',
    IN_ZONE_A,
  ],
  'local-path': [
    on(2, store({ storageClassName: 'local-path' }), 'drain: 1', BACK_SOON),
    'fail',
    /node affinity kubernetes.io\/hostname=/,
  ],
  'moves-within-zone': [on(zones('a', 'a', 'b'), 'cordon: 3', store(), 'uncordon: 3', 'drain: 1', BACK), 'pass'],
  'moves-without-zones': [on(3, store({ storageClassName: 'standard' }, 2), 'drain: 1', BACK), 'pass'],
  'many-cross-zones': [
    on(zones('a', 'b'), create(claim({ accessModes: ['ReadWriteMany'] })), wiki(), DIES, BACK),
    'pass',
  ],
  'ephemeral-goes-with-its-pod': [
    on(
      zones('a', 'b'),
      wiki(1, { volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: asks() } } }] }),
      DIES,
      BACK,
    ),
    'pass',
  ],
  'bare-pod': [
    on(
      1,
      create(claim(), object('v1', 'Pod', 'p', { spec: { containers: [{ name: 'c', image: 'a' }], ...USES_CLAIM } })),
      'expect: running',
    ),
    'pass',
  ],

  'held-by-dead-node': [on(2, create(claim()), wiki(), DIES, BACK_SOON), 'fail', HELD],
  'held-after-force-delete': [
    on(2, store(), DIES, FORCED, BACK_SOON),
    'fail',
    /Multi-Attach error\). Kubernetes frees it 6 minutes after its last pod/,
  ],
  'freed-by-recovery': [on(2, create(claim()), wiki(), DIES, 'recoverNode: 1', BACK), 'pass'],
  'freed-by-out-of-service': [
    on(2, store(), DIES, 'taint: node.kubernetes.io/out-of-service:NoExecute', '{ expect: ready, within: 40s }'),
    'pass',
  ],
  'needs-no-attaching': [
    on(
      2,
      create(
        object('storage.k8s.io/v1', 'CSIDriver', 'loose.example.test', {
          spec: { attachRequired: false, storageCapacity: true },
        }),
        storageClass('loose'),
        claim({ storageClassName: 'loose' }),
      ),
      wiki(),
      DIES,
      BACK,
    ),
    'pass',
  ],

  'rolling-update-to-another-node': [
    on(2, create(claim()), first(wiki()), 'cordon: 1', ROLLS, '{ expect: runsOn, node: 2, within: 5s }'),
    'fail',
    /ReadWriteOnce, and pod wiki\S+ uses it on node/,
  ],
  'recreated-on-another-node': [
    on(
      2,
      create(claim()),
      first(wiki(1, { spec: { strategy: { type: 'Recreate' } } })),
      'cordon: 1',
      ROLLS,
      '{ expect: runsOn, node: 2, within: 15s }',
    ),
    'pass',
  ],
  // The scheduler keeps the pods of a claim together until it is bound.
  'two-pods-on-one-node': [on(2, create(claim()), wiki(2), BACK), 'pass'],
  'once-pod': [
    on(1, create(claim({ accessModes: ['ReadWriteOncePod'] })), wiki(2), BACK),
    'error',
    /the scheduler says: [^\d]*ReadWriteOncePod/,
  ],
  'no-volume-for-it': [
    on(
      1,
      create(storageClass('none', { provisioner: 'kubernetes.io/no-provisioner' })),
      store({ storageClassName: 'none' }),
      BACK,
    ),
    'error',
    /didn't find available persistent volumes to bind \(claim data-store-0\).*Add a PersistentVolume/,
  ],
  'dump-without-its-volume': [on(2, create(dumpedClaim), wiki(), 'drain: 1', BACK), 'pass'],
};

export const OWN_VOLUMES = {
  'dump-with-its-volume': [
    on(zones('a', 'b'), create(dumpedClaim, dumpedVolume), wiki(), 'drain: 1', BACK_SOON),
    'fail',
    IN_ZONE_A,
  ],
  // It has the name and the handle of the volume before it.
  'dump-on-nodes-without-zones': [on(2, create(dumpedClaim, dumpedVolume), wiki(), 'drain: 1', BACK), 'pass'],
  'local-volume': [
    on(2, create(...local), store({ storageClassName: 'by-hand' }), 'drain: 1', '{ expect: ready, within: 2s }'),
    'fail',
    /node affinity kubernetes.io\/hostname=.*a node that would fit is cordoned/,
  ],
  'in-tree-disk-and-nfs': [
    on(
      2,
      create(
        volume('share', { storageClassName: 'share', nfs: { server: 'nfs.invalid', path: '/' } }),
        volume('disk', { storageClassName: 'disk', awsElasticBlockStore: { volumeID: 'vol-2' } }),
        claim({ storageClassName: 'disk' }),
        claim({ storageClassName: 'share' }, 'shared'),
      ),
      first(
        wiki(),
        deployment('files', 1, {
          ...SOON_EVICTED,
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'shared' } }],
        }),
      ),
      'failNode: silent',
      '{ expect: evicted, pod: wiki }',
      '{ expect: ready, pod: files, within: 15s }',
      '{ expect: ready, pod: wiki, within: 3s }',
    ),
    'fail',
    HELD,
  ],
};

const within = (time) => `{ expect: ready, within: ${time} }`;

/** For `--time-scale 0.01`, at which the six minutes of the attach/detach controller are the simulation's to shorten. */
export const SHORTENED = {
  'freed-after-six-minutes': [on(2, store(), DIES, FORCED, within('8m')), 'pass'],
  'not-freed-sooner': [on(2, store(), DIES, FORCED, within('5m')), 'fail', /Multi-Attach/],
  'held-by-a-terminating-pod': [on(2, create(claim()), wiki(), DIES, within('20m')), 'fail', HELD],
};

export const SHORTENED_SCRIPTS = {
  'freed-from-a-deleted-node': [
    `const [store] = await t.create(${JSON.stringify(statefulSet({}, 1, {}))});
    const [pod] = store.pods;
    await pod.on(await t.nodes()).delete();
    await pod.delete({ gracePeriodSeconds: 0 });
    await expect(store).to.be.ready({ within: '30m' });`,
    'pass',
  ],
};

/** For simulated nodes of an existing cluster, which get no volumes. */
export const WITHOUT_VOLUMES = {
  'crosses-a-zone': [on(zones('a', 'b'), first(store()), 'drain: 1', BACK), 'inconclusive', /may be tied to zone a/],
  'leaves-a-local-volume': [
    on(2, create(...local, statefulSet({ storageClassName: 'by-hand' })), 'drain: 1', BACK),
    'inconclusive',
    /may be tied to node/,
  ],
  'stays-in-its-zone': [on(2, store(), 'drain: 1', BACK), 'pass'],
};
