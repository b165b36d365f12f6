import { readManifests } from '#lib/input/objects.js';
import { checkFields, objectsOf } from '#lib/install/check-fields.js';
import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { installKubectl } from '../support/kubectl.js';

const SECRET = 'hunter2-made-up';
const DEFINITION = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: stores.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Store, plural: stores }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: { type: integer }
                token: { type: string, pattern: '^x$' }
                expires: { type: string, format: date-time }
                bare: { type: object }
                free: { type: object, x-kubernetes-preserve-unknown-fields: true, properties: { inner: &a { type: object, properties: { a: { type: string } } } } }
                byName: { type: object, additionalProperties: *a }
                list: { type: array, items: *a }
                embedded: { type: object, x-kubernetes-embedded-resource: true, properties: { spec: *a } }
`;
const object = (type, rest, metadata = '') => `${type}\nmetadata: { name: it${metadata} }\n${rest}\n`;
const pod = (more, container = '', metadata) =>
  object('apiVersion: v1\nkind: Pod', `spec:\n  containers: [{ name: c, image: i${container} }]\n  ${more}`, metadata);
const store = (spec, metadata) => object('apiVersion: example.com/v1\nkind: Store', `spec: { ${spec} }`, metadata);
const secret = (rest) => object('apiVersion: v1\nkind: Secret', rest);

const MANIFESTS = {
  'a plain pod': pod('nodeSelector: { any: key }', ', resources: { limits: { example.com/gpu: 1 } }'),
  'a misspelt field of a toleration': pod('tolerations: [{ key: a, effect: NoExecute, tolerationSecond: 5 }]'),
  'a field in the wrong case': pod('nodeselector: { a: b }'),
  'a field at the wrong level': pod('', ', limits: { cpu: 1 }'),
  'a field that is named like a method': pod('constructor: x'),
  'a misspelt field of the metadata': pod('', '', ', label: { a: b }'),
  'an unknown field that is empty': pod('nodeSelectors:'),
  'a field that is given twice': pod('hostname: a\n  hostname: b'),
  'a field of a later version': pod('enableServiceLinks: true\n  setHostnameAsFQDN: false\n  hostUsers: true'),
  'a misspelt quota': object('apiVersion: v1\nkind: ResourceQuota', 'spec: { hardd: { pods: 1 } }'),
  'a misspelt field of a Secret': secret(`stringDatta: { password: ${SECRET} }`),
  'raw data of a built-in kind': object(
    'apiVersion: apps/v1\nkind: ControllerRevision',
    'revision: 1\ndata: { a: { b: 1 } }',
  ),
  'a definition': DEFINITION,
  'a misspelt definition': DEFINITION.replace('format:', 'formatt:'),
  'a custom resource': store('size: 1, free: { any: { thing: 1 } }, byName: { x: { a: b } }, list: [{ a: b }]'),
  'an embedded object': store('embedded: { apiVersion: v1, kind: X, metadata: { name: x }, spec: { a: b } }'),
  'a misspelt custom field': store('sise: 1'),
  'a misspelt field in a custom list': store('list: [{ b: a }]'),
  'a misspelt field in a custom map': store('byName: { x: { b: a } }'),
  'a field of a custom object that has none': store('bare: { a: b }'),
  'a misspelt field below one that keeps all': store('free: { inner: { b: a } }'),
  'misspelt metadata of a custom resource': store('size: 1', ', label: { a: b }'),
};

// From 1.25 the server checks the fields for kubectl. Before that, kubectl checks them itself.
for (const version of ['1.18.8', '1.34.3'])
  describe(`the fields of a manifest, beside real kubectl on ${version}`, () => {
    let cluster, kubectl;
    const save = (text) => join(folderWith({ 'it.yaml': text }), 'it.yaml');
    const apply = (file, ...flags) => kubectl(cluster.kubeconfig, 'apply', '-f', file, ...flags);

    before(async function () {
      kubectl = await installKubectl(this);
      cluster = await startCluster({ version });
      await apply(save(DEFINITION));
      await until(async () => JSON.stringify(await cluster.api.get('/openapi/v2')).includes('com.example.v1.Store'));
    });
    after(() => cluster?.stop());

    for (const [what, text] of Object.entries(MANIFESTS))
      it(`agree about ${what}`, async () => {
        const file = save(text);
        const { exitCode, stderr } = await apply(file, '--dry-run=server');
        const error = await checkFields(cluster.api, objectsOf(readManifests(file))).catch((thrown) => thrown);
        expect(error !== undefined, `${error}\n${stderr}`).to.equal(exitCode !== 0);
        if (!error) return;
        expect(stderr).to.include('unknown field');
        expect(error.message).to.match(/^\S+it\.yaml:\d+:\d+: .* is unknown on Kubernetes/);
      });

    it("leave the request's values out of the server's refusals", async () => {
      const requests = [
        [
          '/apis/example.com/v1/namespaces/default/stores',
          store(`token: '${SECRET}: "a"', expires: ${SECRET}`),
          'spec.token',
        ],
        ['/api/v1/namespaces/default/secrets', secret(`stringData: { password: ${SECRET}, port: 1 }`), 'tringData'],
        [
          '/api/v1/namespaces/default/pods',
          pod(`dnsPolicy: ${SECRET}`, `, env: [{ name: 'A=${SECRET}' }]`),
          'dnsPolicy',
        ],
      ];
      for (const [path, text, field] of requests) {
        const { message } = await cluster.api.create(path, readManifests(save(text))[0].object).catch((error) => error);
        expect(message).to.include(field).and.not.include('hunter2');
      }
    });
  });

describe('a run with a misspelt field', () => {
  const steps = (...list) => `steps:\n${['run: p', ...list].map((step) => `  - ${step}\n`).join('')}`;
  const cwd = folderWith({
    'definition.yaml': DEFINITION,
    'store.yaml': store('size: 1'),
    'chart.yaml': [DEFINITION, store('sise: 1'), MANIFESTS['a misspelt field of a Secret']].join('---\n'),
    'late.yaml': steps('wait: 4m', 'create: chart.yaml'),
    'patch.yaml': steps('create: definition.yaml', 'create: store.yaml', '{ patch: it, with: { spec: { sise: 2 } } }'),
    'unchecked.yaml': steps(
      '{ create: chart.yaml, validate: false }',
      '{ patch: store/it, with: { spec: { size: 2, sizes: 2 } } }',
      '{ expect: running, pod: p }',
    ),
    'script.ts': `import { scenario } from 'evictest';
      scenario('script', {}, async (t) => void (await t.create('chart.yaml')));`,
    'setup.yaml': `needs: { setup: [chart.yaml] }\n${steps()}`,
  });

  it('ends as an error in a step, a script and a patch that changes nothing, unless validation is off', async () => {
    const files = ['late.yaml', 'patch.yaml', 'unchecked.yaml', 'script.ts'];
    const { results, exitCode, all, out } = await evictest(['run', ...files], { cwd });
    expect(exitCode, all).to.equal(2);
    for (const id of ['late', 'script']) {
      expect(results[id].reason).to.match(
        /chart\.yaml:\d+:\d+: Store it has the field spec\.sise, .*Did you mean "size"/,
      );
      expect(readFileSync(join(out, results[id].history), 'utf8')).not.to.include('"type":"action"');
    }
    expect(results.patch.reason).to.match(/patch\.yaml:5:\d+: Store it has the field spec\.sise/);
    expect(results.unchecked.verdict, all).to.equal('pass');
    expect(results.unchecked.remarks.join()).to.match(/server warns: unknown field "spec.sizes"/);
    for (const file of readdirSync(out, { recursive: true }).filter((name) => /\.(jsonl?|html|xml|md)$/.test(name)))
      expect(readFileSync(join(out, file), 'utf8'), file).not.to.include(SECRET);
  });

  it('is refused in a setup', async () => {
    const { exitCode, all } = await evictest(['run', 'setup.yaml'], { cwd });
    expect(exitCode, all).to.equal(2);
    expect(all).to.match(/chart\.yaml:\d+:\d+: Secret it has the field stringDatta/);
  });
});
