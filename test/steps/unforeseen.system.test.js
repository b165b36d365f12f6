import { DEPLOYMENT, stepFile } from './load.js';
import { testVerdicts } from './verdict-tests.js';

/** It taints the node of each pod that has the label `asks`. */
const OPERATOR = `import { CoreV1Api, KubeConfig, makeInformer } from '${import.meta.resolve('@kubernetes/client-node')}';
const config = new KubeConfig();
config.loadFromFile(process.env.KUBECONFIG);
const core = config.makeApiClient(CoreV1Api);
const list = () => core.listPodForAllNamespaces({ labelSelector: 'asks' });
const pods = makeInformer(config, '/api/v1/pods', list, 'asks');
pods.on('add', ({ spec }) => {
  const value = [{ key: 'theirs', effect: 'NoExecute' }];
  core.patchNode({ name: spec.nodeName, body: [{ op: 'add', path: '/spec/taints', value }] });
});
await pods.start();
`;

const asking = (length) => `{ run: p, labels: { asks: taint }, tolerates: 'theirs:NoExecute for ${length}' }`;

describe('steps that the forecast leaves to the run', () => {
  testVerdicts(
    {
      'their-taint': [
        stepFile(asking('1h'), '{ expect: tainted, taints: theirs:NoExecute }', 'untaint: theirs', 'expect: running'),
        'pass',
      ],
      'their-deadline': [stepFile(asking('2s'), 'wait: deadline', 'wait: gone', 'run: p'), 'pass'],
      'freed-by-label': [
        stepFile('{ run: p, labels: { app: a } }', 'delete: app=a', 'run: p', 'expect: running'),
        'pass',
      ],
      'no-taint': [stepFile('run: p', 'untaint: theirs'), 'error', /yaml:3:5: .* has no taint theirs\./],
      'no-deadline': [stepFile('run: p', 'wait: deadline', 'expect: running'), 'error', /yaml:3:5: .* has no deadline/],
      'pod-in-use': [stepFile('run: p', 'run: p'), 'error', /yaml:3:5: Pod p is still there/],
      'name-in-use': [stepFile('create: web.yaml', 'create: web.yaml'), 'error', /yaml:3:5: .*already exists/],
      'not-made-again': [
        stepFile('create: web.yaml', 'delete: web', 'recreate: web'),
        'error',
        /yaml:4:5: .*not found/,
      ],
      'taint-in-place': [
        stepFile('run: p', 'taint: a:NoSchedule', 'kubectl taint node 1 a:NoSchedule'),
        'error',
        /yaml:4:5: .* already has a taint/,
      ],
    },
    {
      exitCode: 2,
      beside: {
        'web.yaml': DEPLOYMENT,
        'operator.mjs': OPERATOR,
        'evictest.yaml': 'operators: [{ name: agent, run: [node, operator.mjs] }]',
      },
    },
  );
});
