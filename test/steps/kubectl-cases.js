import { dump } from 'js-yaml';

const CONTAINERS = [{ name: 'main', image: 'example.invalid/idle:1' }];
const SCRATCH = { volumes: [{ name: 'scratch', emptyDir: {} }] };
const on = (pool, more) => ({ containers: CONTAINERS, nodeSelector: { pool }, ...more });
const pod = (name, spec, metadata) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels: { app: name, tier: 'shop' }, ...metadata },
  spec: { terminationGracePeriodSeconds: 7, ...spec },
});
const workload = (kind, name, spec) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, template: { metadata: { labels: { app: name } }, spec } },
});

const MANIFESTS = {
  'web.yaml': pod('web', on('a')),
  'db.yaml': pod('db', on('b')),
  'held.yaml': pod('held', on('a'), { finalizers: ['example.com/hold'] }),
  'set.yaml': workload('StatefulSet', 'set', on('a')),
  'set-moved.yaml': workload('StatefulSet', 'set', on('a', { tolerations: [{ key: 'k', operator: 'Exists' }] })),
  'fast.yaml': pod('fast', { containers: CONTAINERS, nodeSelector: { disk: 'fast' } }),
  'cache.yaml': workload('StatefulSet', 'cache', on('a', SCRATCH)),
  'agent.yaml': workload('DaemonSet', 'agent', on('a', SCRATCH)),
  'disk.yaml': pod('disk', on('a', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] })),
  'anywhere.yaml': pod('anywhere', { containers: CONTAINERS }),
  'tolerant.yaml': pod('tolerant', on('a', { tolerations: [{ key: 'k', operator: 'Exists' }] })),
  'typo.yaml': pod('typo', on('a', { tolerations: [{ key: 'k', operators: 'Exists' }] })),
  'nameless.yaml': pod('nameless', on('a'), { name: undefined, generateName: 'nameless-' }),
  'abroad.yaml': pod('abroad', on('a'), { namespace: 'abroad' }),
  'folder/top.yaml': pod('top', on('a')),
  'folder/.hidden.yaml': pod('hidden', on('a')),
  'folder/shouted.YAML': pod('shouted', on('a')),
  'folder/below/deep.yaml': pod('deep', on('b')),
  'only-below/below/deep.yaml': pod('deep', on('b')),
};
export const FILES = Object.fromEntries(
  Object.entries(MANIFESTS).map(([name, object]) => [name, dump(object, { skipInvalid: true })]),
);

const [WEB, BOTH] = ['apply -f web.yaml', 'apply -f web.yaml -f db.yaml'];
const CROWD = 'apply -f web.yaml,cache.yaml,agent.yaml,db.yaml';
const TAINTED = 'taint node worker-1 k=1:NoSchedule k=1:PreferNoSchedule';
const after = (first, ...lines) => lines.map((line) => [first, line].flat());

/** Each is a list of lines, without the word kubectl. The cluster has worker-1 with pool=a, and worker-2 with pool=b. */
export const ACCEPTED = [
  [
    BOTH,
    'taint Node worker-1 a=1:NoSchedule',
    'taint NODES node/worker-2 worker-1 b:NoSchedule c=:PreferNoSchedule',
    'taint no --all d=1:NoSchedule',
    'taint nodes -l pool=a -l pool==b "e=1:NoSchedule"',
    "taint nodes --selector 'pool in (a)' --all=false example.com/f:NoSchedule # why",
    '--namespace default taint -- node worker-2 g:NoSchedule',
  ],
  [WEB, TAINTED, 'taint node worker-1 --overwrite k=2:NoSchedule', 'taint node worker-2 k=3:NoSchedule --overwrite=1'],
  [WEB, TAINTED, 'taint node worker-1 k=other:NoSchedule- m:NoSchedule'],
  [WEB, TAINTED, 'taint node worker-1 k-', 'taint node worker-1 k=2:NoSchedule'],
  [WEB, 'cordon worker-1 Node/worker-2', 'cordon no/worker-1', 'uncordon -lpool=b', 'uncordon worker-2'],
  ...after(
    CROWD,
    'drain worker-1 --force --ignore-daemonsets --delete-emptydir-data --timeout 1m30s',
    'drain -l=pool=b --force=true --timeout=0m',
    'drain worker-1 --force --pod-selector app=web --grace-period=3 --chunk-size 100',
    'drain worker-1 --force --dry-run=client --ignore-daemonsets --delete-emptydir-data',
  ),
  ['apply -f set.yaml', 'drain node/worker-1'],
  [
    WEB,
    'create pdb web --selector=app=web --min-available=1',
    'drain worker-1 --force --disable-eviction',
    'delete pdb web',
  ],
  ['apply -f held.yaml', 'drain worker-1 --force --grace-period 1 --skip-wait-for-delete-timeout=1'],
  ['apply -f web.yaml -f set.yaml -f db.yaml', 'delete -f set.yaml,web.yaml'],
  [BOTH, 'delete -f db.yaml --now', 'apply -f db.yaml'],
  ['apply -f set.yaml -f agent.yaml', 'drain --ignore-daemonsets worker-1'],
  ...after(
    BOTH,
    'delete pod web',
    'delete Pods/web --now',
    'delete po web --now=false',
    'delete pod web --grace-period 0',
    'delete pod web --grace-period=9 --grace-period=3 --force=false',
    'delete pod web --grace-period -1 --force',
    'delete pod -l tier=shop,app!=db --force --grace-period=0',
    "delete pods --selector='app in (web, db)' --now --grace-period=-1",
  ),
  ['apply -f set.yaml', 'delete pod set-0 -n default --grace-period=4 --wait=false'],
  ['apply -f held.yaml', 'delete pod held --wait=false'],
  ...after(
    'apply -f set.yaml',
    'get pods -o wide | grep set',
    ['scale sts set --replicas=3', 'rollout status statefulset/set', 'scale statefulsets.apps/set --replicas 2'],
    ['rollout restart sts/set', 'rollout status sts set'],
    `patch sts set -p '{"spec":{"replicas":2}}'`,
    `patch sts/set --type=json --patch '[{"op":"replace","path":"/spec/replicas","value":2}]'`,
    `patch statefulset set --type merge -p '{"spec":{"template":{"metadata":{"labels":{"a":"b"}}}}}'`,
    'apply -f set.yaml',
    'apply -f set-moved.yaml -f db.yaml',
    'delete sts set',
  ),
  [BOTH, 'wait --for=condition=Ready pod/web pod/db', 'delete pod web db --wait=false', 'wait --for=delete pod/db'],
  [BOTH, 'label pod db tier-', 'label pods/web tier=gone --overwrite', 'delete pod -l tier=gone'],
  ['cordon worker-1', 'uncordon worker-1', 'label node worker-2 disk=fast', 'apply -f fast.yaml'],
  [
    `run one --image=example.invalid/a -l a=b --overrides '{"spec":{"nodeSelector":{"pool":"b"}}}' -- sleep 5`,
    'delete po -l a=b',
  ],
  [BOTH, 'annotate pod db a=b', 'delete pod db --ignore-not-found', 'delete pod db --ignore-not-found=true'],
  ['delete --ignore-not-found -f set.yaml,web.yaml', WEB, 'delete pod never set-0 web --ignore-not-found'],
  [
    'apply -f set.yaml',
    'delete pod -l app=none --ignore-not-found',
    'delete sts never set --ignore-not-found',
    'delete sts/set cm/never --ignore-not-found',
  ],
  [
    WEB,
    'create pdb web --selector=app=web --min-available=0',
    'wait --for=condition=DISRUPTIONallowed pdb/web',
    'delete pdb web',
  ],
  ['create -f folder --save-config'],
  ['apply -Rf folder --filename=web.yaml --validate'],
  ['create -ftypo.yaml --validate=false'],
  ['apply -f typo.yaml --validate=warn'],
  ['cordon worker-1', 'apply -f anywhere.yaml'],
  [TAINTED, 'apply -f web.yaml -f tolerant.yaml'],
];

/** kubectl fails at the last line, a drain after it has cordoned the node. The last item is in evictest's words for it. */
export const FAILED = [
  [
    'apply -f set.yaml',
    `patch sts set -p '{"spec":{"template":{"spec":{"nodeSelector":{"pool":"none"}}}}}'`,
    'rollout status sts/set --timeout=3s',
    /1 updated and 0 ready/,
  ],
  [CROWD, 'drain worker-1 --ignore-daemonsets --delete-emptydir-data', /web: .* --force$/],
  [CROWD, 'drain worker-1 --force --delete-emptydir-data', /pod\. agent-\w+: .* --ignore-daemonsets$/],
  [CROWD, 'drain worker-1 --force --ignore-daemonsets', /pod\. cache-0: .* --delete-emptydir-data$/],
  [WEB, 'drain worker-1 --force=false', /web: .* --force$/],
];

/** kubectl refuses the last line, and evictest refuses the file. */
export const REFUSED = [
  ...after([WEB, TAINTED], 'taint node worker-1 k=2:NoSchedule', 'taint node worker-1 k=1:NoSchedule'),
  ...after([WEB, TAINTED], 'taint nodes --all k=2:NoSchedule --overwrite=false', 'taint node worker-1 k=1-'),
  ...after([WEB, TAINTED], 'taint node worker-1 k- k=2:NoExecute', 'taint node worker-1 k- k:NoSchedule-'),
  ...after(
    WEB,
    'taint worker-1 k:NoSchedule',
    'taint node/worker-1 k:NoSchedule',
    'taint node k:NoSchedule worker-1',
    'taint node worker-1,worker-2 k:NoSchedule',
    'taint node worker-1 "k:NoSchedule m:NoSchedule"',
    'taint node worker-1 k:NoSchedule k=1:NoSchedule',
    'taint node worker-1 k:NoSchedule --overwrite=yes',
    'taint node worker-1 k:NoSchedule --overwrite true',
    'taint node worker-1 k-',
    'taint nodes --all -l pool=a k:NoSchedule',
    'cordon node worker-1',
    'cordon pod/web',
    'cordon worker-1 -l pool=a',
    'cordon worker-1 -n',
    'cordon "worker-1',
    'drain worker-1 --force --timeout 30',
    'drain worker-1 --force --timeout=',
    'drain worker-1 --force --pod-selector=a=b=c',
    'delete -f db.yaml',
    'delete pod web --now --grace-period=3',
    'delete pod web --force --grace-period=3',
    'delete pod web --force --now',
    'delete pod web --grace-period=',
    'delete pod web --grace-period=3s',
    'delete pod web -l app=web',
    'delete pod app=web',
    'delete pod WEB',
    'delete pod db',
    'run idle',
    'scale sts set',
    'label pod web',
    'create pdb web --min-available=1',
    'create pdb web --selector a=b --min-available=1 --max-unavailable=1',
    'patch pod web -p {',
    '--force delete pod web',
    'create -f web.yaml',
  ),
  ['apply -f typo.yaml'],
  ['apply -f web.yaml --validate=no'],
  ['apply -f typo.yaml --validate false'],
  ['apply -f nameless.yaml'],
  ['apply -f abroad.yaml -n default'],
  ['apply -f only-below'],
  ['apply -f web.yaml db.yaml'],
];
