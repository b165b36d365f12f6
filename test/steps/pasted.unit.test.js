import { expect } from 'chai';
import { shapeOf } from '#lib/steps/shape.js';
import { readSteps } from '#lib/steps/load-steps.js';
import { formatToleration, parseToleration } from '#lib/model/kubernetes/toleration.js';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';
import { DEPLOYMENT, load, POD, stepFile } from './load.js';

const stepsOf = (lines, head) =>
  shapeOf({ ...head, steps: lines }).operations.map(({ written: step }) =>
    JSON.parse(JSON.stringify({ ...step, kubectl: undefined })),
  );

describe('a pasted command', () => {
  const TAINT = { taint: ['key1=value1:NoExecute'], node: [1] };
  for (const [line, step] of [
    ['oc adm taint node <nodename> key1=value1:NoExecute', TAINT],
    ['$ oc adm taint nodes <node name> key1=value1:NoExecute --overwrite', TAINT],
    ['kubectl --context qa taint no no/worker-0 "key1=value1:NoExecute"', TAINT],
    ['kubectl\u00A0taint nodes $NODE\u00A0key1=value1:NoExecute', TAINT],
    ['kubectl taint nodes -l pool=db key1- a:NoSchedule-', { taint: ['key1-', 'a:NoSchedule-'], node: 'pool=db' }],
    ['kubectl cordon worker-1', { cordon: [1] }],
    ['oc adm uncordon 2', { uncordon: [2] }],
    ['kubectl drain w --ignore-daemonsets --delete-emptydir-data --timeout=30s', { drain: [1], timeout: '30s' }],
    ['kubectl delete pod web-0 -n shop', { delete: 'pod/web-0', namespace: 'shop' }],
    ['kubectl delete po/web-0 --grace-period 0', { delete: 'pod/web-0', gracePeriodSeconds: 1 }],
    ['kubectl delete pods -l app=web --force --grace-period=0', { delete: 'app=web', gracePeriodSeconds: 0 }],
    ['oc create -f pod.yaml', { create: 'pod.yaml' }],
    ['kubectl drain w --delete-local-data', { drain: [1] }],
    ['oc scale deploy/web --replicas=3', { patch: 'deployment/web', with: { spec: { replicas: 3 } } }],
    ['kubectl label no w a=1 b-', { patch: 'node/${node.1}', with: { metadata: { labels: { a: '1', b: null } } } }],
    [
      `kubectl patch pdb web --type=json -p '[{"op":"remove","path":"/spec/a~1b"},{"op":"add","path":"/spec/c","value":1}]'`,
      { patch: 'poddisruptionbudget/web', with: { spec: { 'a/b': null, c: 1 } } },
    ],
    ['kubectl rollout status sts db --timeout=20s', { expect: 'rolledOut', pod: 'statefulset/db', within: '20s' }],
    ['kubectl delete cm settings --wait=false', { delete: 'cm/settings' }],
    ['kubectl wait --for delete po -l a=b --timeout=9s', { expect: 'gone', pod: 'a=b', within: '9s' }],
    [
      'kubectl wait deploy/web --for condition=available',
      {
        expect: 'exists',
        object: 'deployment/web',
        matching: { status: { conditions: [{ type: 'available', status: 'True' }] } },
      },
    ],
    ['root@k8s001:~/cases# kubectl cordon w', { cordon: [1] }],
    ['+ kubectl create -f pod.yaml --save-config', { create: 'pod.yaml' }],
    [
      `kubectl annotate sts db a='x; $(y)' b-`,
      { patch: 'statefulset/db', with: { metadata: { annotations: { a: 'x; $(y)', b: null } } } },
    ],
    ['kubectl delete node worker-1', { deleteNode: [1] }],
    ['sleep 60', { wait: '60s' }],
    ['sleep 1m 30', { wait: '1m 30s' }],
  ])
    it(`reads ${line}`, () => expect(stepsOf([line])).to.deep.equal([step]));

  it('gives each new name the next node, and says which', () => {
    const lines = ['kubectl cordon <node-name>', 'kubectl cordon worker-7', 'kubectl uncordon $NODE_NAME'];
    const { operations, remarks } = shapeOf({ steps: lines });
    expect(operations.map(({ written }) => written)).to.deep.equal([
      { cordon: [1] },
      { cordon: [2] },
      { uncordon: [1] },
    ]);
    expect(remarks).to.deep.equal(['In the pasted commands, <node-name> is node 1, worker-7 is node 2.']);
    expect(stepsOf(['kubectl taint nodes --all a:NoSchedule'], { nodes: 3 })[0].node).to.deep.equal([1, 2, 3]);
  });

  describe('in a file that also has the numbers of nodes', () => {
    const POOLS = { nodes: [{ labels: { pool: 'a' } }, { labels: { pool: 'b' } }] };
    const nodesOf = (numbers, names, head) => {
      const steps = [
        ...numbers.map((node) => ({ run: `p${node}`, node })),
        ...names.map((name) => `kubectl cordon ${name}`),
      ];
      return stepsOf(steps, head).flatMap(({ cordon = [] }) => cordon);
    };
    for (const [numbers, names, nodes, head] of [
      [[], ['worker-2', 'worker-1'], [1, 2]],
      [[2], ['worker-2'], [2]],
      [['pool=b'], ['worker-2'], [2], POOLS],
      [['pool=a'], ['worker-2'], [1], POOLS],
      [
        [1, 2],
        ['<node2>', 'k8s-node01.example.com'],
        [2, 1],
      ],
      [[1], ['worker-3'], [3], { nodes: 3 }],
      [[1], ['worker-1', 'worker-2'], [1, 2]],
      [
        [1, 2],
        ['node-a', 'node-b'],
        [1, 2],
      ],
      [[1], ['<nodename>'], [1]],
      [[1], ['worker-0'], [1]],
      [[1], ['ip-10-0-1-2.ec2.internal'], [1], { nodes: 3 }],
    ])
      it(`takes ${names} beside [${numbers}] for ${nodes}`, () => expect(nodesOf(numbers, names, head)).to.eql(nodes));

    for (const [numbers, names, cause] of [
      [[2], ['<nodename>'], 'does not end in its number'],
      [[2], ['node-b'], 'does not end in its number'],
      [[2], ['gke-pool-x7k2'], 'does not end in its number'],
      [[], ['1', 'alpha', 'beta'], 'does not end in its number'],
      [[2], ['worker-1', 'worker-0'], 'counts from 0'],
      [[2], ['worker-1', 'master-1'], 'master-1 would be node 1 too'],
      [[1], ['worker-7'], 'no node 7'],
    ])
      it(`refuses ${names} beside [${numbers}]`, () => expect(() => nodesOf(numbers, names)).to.throw(cause));
  });

  it('leaves out the lines that only read, with one remark, and keeps the places of the others', () => {
    const lines = [
      'oc get pods -o wide | grep -v Running',
      "kubectl -n <namespace> get nodes -o jsonpath='{.items[*].spec.taints}'",
      '$ oc describe node <node name> | grep -i "taints|x" | head -3',
    ];
    const { operations, remarks } = shapeOf({ steps: [...lines, 'sleep 1'] });
    expect([operations.length, remarks.length]).to.eql([1, 1]);
    expect(() => load(stepFile('oc get pods', 'run: web', 'oc get pods', 'untaint: a'))).to.throw(/^steps.yaml:5:/);
  });

  it('creates in the project that a line has chosen, under its Pod Security level', () => {
    const steps = [
      'oc new-project test',
      'oc label ns/test security.openshift.io/scc.podSecurityLabelSync=false pod-security.kubernetes.io/enforce=baseline --overwrite',
      'oc create -f pod.yaml',
      { run: 'db' },
      'oc run web --image=a -n other',
    ];
    expect(shapeOf({ steps }).head.podSecurity).to.equal('baseline');
    expect(stepsOf(steps).map(({ namespace }) => namespace)).to.eql(['test', 'test', 'other']);
  });

  it('turns a second apply into a patch, which also takes back what was scaled meanwhile', () => {
    const withReplicas = (count) => DEPLOYMENT.replace('\nspec:', `\nspec:\n  replicas: ${count}`);
    const patchesOf = (...lines) => {
      const files = { 'one.yaml': withReplicas(1), 'two.yaml': withReplicas(2), 'none.yaml': DEPLOYMENT };
      const folder = folderWith({ ...files, 'steps.yaml': stepFile(...lines.map((line) => `kubectl ${line}`)) });
      return readSteps(join(folder, 'steps.yaml'), ({ operations }) =>
        operations.map(({ verb, written }) => (written.with ? written.with.spec.replicas : verb)),
      );
    };
    const [ONE, TWO, NONE] = ['one', 'two', 'none'].map((name) => `apply -f ${name}.yaml`);
    expect(patchesOf(ONE, ONE, TWO, NONE)).to.eql(['create', 2, null]);
    expect(patchesOf(ONE, 'scale deploy web --replicas 5', ONE)).to.eql(['create', 5, 1]);
    expect(patchesOf(NONE, 'scale deploy web --replicas 5', NONE)).to.eql(['create', 5]);
    expect(patchesOf(ONE, 'delete deploy web', TWO)).to.eql(['create', 'delete', 'expect', 'create']);
  });

  it('names each step that cannot be read, in one message', () =>
    expect(() => load(stepFile('tiant: a', 'run: web', 'kubectl cordn w', 'kubectl scale deploy web'))).to.throw(
      /^steps.yaml:2:.*\nsteps.yaml:4:.*\nsteps.yaml:5:.*$/,
    ));

  it('refuses lines for two clusters', () =>
    expect(() => stepsOf(['kubectl --context a cordon w', 'kubectl cordon w --context=b'])).to.throw(
      'another --context',
    ));

  for (const [line, cause] of [
    ['kubectl delete pod -l web', 'would be taken for a name'],
    ['kubectl cordon -l pool', 'labels that equal a value'],
    ['kubectl cordon worker-{1,2}', 'needs a shell'],
    ['kubectl delete pod web --grace-period=010', 'no leading zero'],
    ['kubectl taint node w a=b:NoExecute; touch x', 'never executed'],
    ['kubectl cordon $(cat name)', 'never executed'],
    [`kubectl cordon "'$(cat name)'"`, 'never executed'],
    ['kubectl create configmap a --from-literal=b=c', '"kubectl create configmap" is not a step. Write its manifest'],
    ['kubectl rollout undo deploy/web', '"kubectl rollout undo" is not a step'],
    ['kubectl taint node w a=b:NoExecute --field-manager=me', 'the flag "field-manager"'],
    ['kubectl drain w –ignore-daemonsets', 'long dash'],
    ['kubectl cordon w\u200B', 'invisible space'],
    ['kubectl drain a b', 'several nodes'],
    ['kubectl taint nodes a=b:NoExecute', 'must name its node'],
    ['kubectl taint nodes --all a=b:NoExecute', 'Add "nodes: 3"'],
    ['kubectl taint node w a=b:NoExcute', 'no valid effect'],
    ['kubectl wait --for=condition=Initialized pod/web', 'use "expect"'],
    ['kubectl get pods -o name | xargs kubectl delete', 'never executed'],
    ['kubectl get pods && kubectl cordon w', 'never executed'],
    ['kubectl get pod $(kubectl delete pod web -o name)', 'never executed'],
    [
      `kubectl patch deploy web -p '{"spec":{"template":{"spec":{"containers":[]}}}}'`,
      'strategic merge of "containers"',
    ],
    [`kubectl patch deploy web --type json -p '[{"op":"add","path":"/spec/x/-","value":1}]'`, 'of a JSON patch'],
    ['kubectl label ns shop team=a', 'in its manifest'],
    ['kubectl delete ns shop', 'deleted when it ends'],
    ['kubectl delete pod web', 'no earlier step created "pod/web"'],
    ['sleep 5 -m', 'only a time'],
    ['pause: 5s', 'write "wait: 5s"'],
  ])
    it(`refuses ${line}, with its line`, () =>
      expect(() => load(stepFile('create: deployment.yaml', line)))
        .to.throw(/^steps.yaml:3:/)
        .with.property('message')
        .that.includes(cause));
});

describe('a toleration as kubectl describe prints it', () => {
  for (const [printed, ours] of [
    ['node.kubernetes.io/not-ready:NoExecute op=Exists for 300s', 'node.kubernetes.io/not-ready:NoExecute for 300s'],
    ['CriticalAddonsOnly op=Exists', 'CriticalAddonsOnly'],
    [':NoExecute op=Exists for 5s', '*:NoExecute for 5s'],
    [':NoSchedule op=Exists', '*:NoSchedule'],
    ['op=Exists', '*'],
    ['key1=value1:NoExecute for 120s', 'key1=value1:NoExecute for 120s'],
    ['op=Exists:NoSchedule', 'op=Exists:NoSchedule'],
  ])
    it(`reads ${printed}`, () => expect(formatToleration(parseToleration(printed))).to.equal(ours));
});

describe("a step file's timeout", () => {
  const timeoutOf = (steps, timeoutMayGrow) => load(stepFile('run: web', ...steps), {}, { timeoutMayGrow }).timeoutMs;

  it('follows from its waits, unless it was chosen or they take more than a day', () => {
    expect(timeoutOf(['sleep 60'], true)).to.equal(undefined);
    expect(timeoutOf(Array(100).fill('sleep 60'), true)).to.be.within(6_006_000, 12_200_000);
    expect(() => timeoutOf(['sleep 600'], false)).to.throw('--timeout 12m');
    expect(() => timeoutOf(['sleep 23h', 'sleep 2h'], true)).to.throw('Shorten the waits.');
  });
});

describe('YAML with no-break spaces', () => {
  const STEPS = stepFile('create: pod.yaml', 'taint: a=b:NoExecute\n    node: 1', 'wait: 1s');
  const gist = ({ needs, seconds, evictions }) => ({ needs, seconds, evictions });

  it('gives the same scenario, or names them, wherever one stands', () => {
    const clean = gist(load(STEPS));
    const variantsOf = (text) => [
      ...[...text.matchAll(/ +/g)].map(({ 0: run, index }) =>
        text.slice(0, index).concat('\u00A0'.repeat(run.length), text.slice(index + run.length)),
      ),
      text.replaceAll(' ', '\u00A0'),
      text.replaceAll('  ', '\u00A0 '),
      text.replaceAll('\n', '\u00A0\n'),
    ];
    const loads = [
      ...variantsOf(STEPS).map((text) => [text, () => load(text)]),
      ...variantsOf(POD).map((text) => [text, () => load(STEPS, { 'pod.yaml': text })]),
    ];
    for (const [text, read] of loads) {
      let outcome;
      try {
        outcome = gist(read());
      } catch (error) {
        expect(error.message, text).to.include('no-break space');
        continue;
      }
      expect(outcome, text).to.deep.equal(clean);
    }
  });
});
