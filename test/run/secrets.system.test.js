import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stepFile } from '../steps/load.js';
import { evictest, folderWith } from '../support/cli.js';
import { installKubectl } from '../support/kubectl.js';

const CHART = `apiVersion: v1
kind: ConfigMap
metadata: { name: shop, annotations: { note: MADE-UP-note } }
data: { shop.conf: "user shop\\nword <MADE-UP-line>" }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: shop }
spec:
  selector: { matchLabels: { app: shop } }
  template:
    metadata: { labels: { app: shop } }
    spec:
      containers: [{ name: main, image: example.invalid/shop:1, args: [-pMADE-UP-argument] }]
`;

/** It makes the API server quote a pod's argument to the controller, which logs it and puts it into an event. */
const POLICY = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: quoting }
spec:
  matchConstraints: { resourceRules: [{ apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods] }] }
  validations:
    - expression: '!has(object.spec.containers[0].args)'
      messageExpression: '"no arguments such as " + object.spec.containers[0].args[0]'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: quoting }
spec: { policyName: quoting, validationActions: [Deny] }
`;

const POD =
  '{ apiVersion: v1, kind: Pod, metadata: { name: p }, spec: { containers: [{ name: c, image: c, args: [MADE-UP-inline] }] } }';

describe("a user's secrets, in a run in which every program quotes them", () => {
  let outcome;
  const textsIn = (folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'utf8')]);

  before(async function () {
    const script = `env; exec '${(await installKubectl(this)).file}' get configmaps --all-namespaces --watch -o json`;
    const cwd = folderWith({
      'evictest.yaml': JSON.stringify({
        setup: ['policy.yaml'],
        operators: [{ name: 'talker', run: ['sh', '-c', script], env: { TOKEN: '${QA_TOKEN}' } }],
      }),
      'policy.yaml': POLICY,
      'chart.yaml': CHART,
      'qa/chart.yaml': stepFile('create: ../chart.yaml'),
      'qa/inline.yaml': stepFile(`create: ${POD}`),
    });
    outcome = await evictest(['run', 'qa'], { cwd, env: { QA_TOKEN: 'MADE-UP-token', QA_OTHER: 'MADE-UP-other' } });
  });

  it('are masked where they were quoted', () => {
    const texts = textsIn(outcome.out);
    const textOf = (start) => texts.find(([name]) => name.startsWith(start))[1];
    const { chart, inline } = outcome.results;
    expect([chart.verdict, inline.verdict, outcome.run.errors], outcome.all).to.eql(['error', 'error', []]);
    for (const text of [chart.reason, inline.reason, chart.controllerLog.join(), textOf('kube-controller-manager')])
      expect(text, outcome.all).to.include('no arguments such as [hidden]');
    expect(textOf('operator-talker')).to.include('TOKEN=[hidden]').and.include('"note": "[hidden]"');
  });

  it('reach neither the terminal nor a file of the report or of its merge', async () => {
    const merged = await evictest(['report', outcome.out]);
    expect(merged.run.sources.map(({ path }) => path)).to.include.members(['chart.yaml', 'evictest.yaml']);
    for (const [name, text] of [
      ['terminal', outcome.all + merged.all],
      ...textsIn(outcome.out),
      ...textsIn(merged.out),
    ])
      expect(text, name).not.to.include('MADE-UP');
  });
});
