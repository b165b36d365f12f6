import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { parseDocuments } from '#lib/input/documents.js';
import { manifestsIn, readManifests } from '#lib/input/objects.js';
import { podSpecOf } from '#lib/input/pod-spec.js';

const read = (text) => parseDocuments(text, 'f.yaml').flatMap((source) => manifestsIn(source));
const head = (name = 'web') =>
  `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}}\nspec:\n  containers: [{name: c}]\n`;
const pod = (tolerations) => `${head()}  tolerations:\n  ${tolerations}\n`;

describe('reading manifests', () => {
  let folder;
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'evictest-'))));
  afterEach(() => rmSync(folder, { recursive: true }));
  function save(name, content) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  }

  const clean = pod('- {key: gpu, value: "true"}');
  const saved = {
    'UTF-8 with a mark and CRLF': Buffer.from(`\uFEFF${clean.replaceAll('\n', '\r\n')}`),
    'UTF-16LE': Buffer.from(`\uFEFF${clean}`, 'utf16le'),
    'UTF-16BE': Buffer.from(`\uFEFF${clean}`, 'utf16le').swap16(),
  };
  for (const [name, bytes] of Object.entries(saved)) {
    it(`reads ${name}`, () => expect(readManifests(save('a.yaml', bytes))[0].object).to.eql(read(clean)[0].object));
  }

  it('reads a folder in order, and tells of what is not a manifest', () => {
    save('b/c.yml', head('second'));
    save('a.json', JSON.stringify(read(head('first'))[0].object));
    for (const name of ['.github/ci.yaml', 'README.md']) save(name, '[');
    const others = [save('kustomization.yaml', 'kind: Kustomization'), save('values.yaml', 'replicas: 1')];
    const skipped = [];
    const manifests = readManifests(folder, { skipped: ({ file }) => skipped.push(file) });
    expect(manifests.map(({ object }) => object.metadata.name)).to.eql(['first', 'second']);
    expect(skipped).to.eql(others);
  });

  it('refuses a missing file, and one past the limit', () => {
    expect(() => readManifests(join(folder, 'absent'))).to.throw(/absent: there is no such file/);
    truncateSync(save('big.yaml', ''), 97 * 2 ** 20);
    expect(() => readManifests(folder)).to.throw(/big\.yaml: larger than the limit of 96 MiB/);
  });

  it('refuses more than 1,000 tolerations in a list', () => {
    const pod = (count) =>
      `apiVersion: v1\nkind: Pod\nspec:\n  tolerations:\n${'  - {key: a, operator: Exists}\n'.repeat(count)}`;
    expect(read(pod(1000))).to.have.length(1);
    expect(() => read(pod(1001))).to.throw(/:1005:5: a list may have 1000 tolerations/);
  });

  it('flattens lists within lists, and gives the items of a PodList their kind', () => {
    const inner = '- apiVersion: v1\n  kind: PodList\n  items:\n  - {metadata: {name: a}, spec: {containers: []}}\n';
    const [{ object, line }, ...rest] = read(`apiVersion: v1\nkind: List\nitems:\n${inner}`);
    expect([object.apiVersion, object.kind, line, rest]).to.eql(['v1', 'Pod', 7, []]);
  });

  it('reads a manifest inside another document, and places its errors there', () => {
    const [source] = parseDocuments(
      `steps:\n- create:\n${pod('- {key: a, effect: x}').replace(/^/gm, '    ')}`,
      's.yaml',
    );
    expect(() => manifestsIn(source, ['steps', 0, 'create'])).to.throw(/^s\.yaml:9:26: "x" is not an effect/);
  });

  it('finds the pod spec of each kind, and of nothing else', () => {
    const spec = { containers: [] };
    const template = { spec: { template: { spec } } };
    const workloads = [
      { apiVersion: 'v1', kind: 'Pod', spec },
      { apiVersion: 'v1', kind: 'PodTemplate', template: { spec } },
      { apiVersion: 'batch/v1', kind: 'CronJob', spec: { jobTemplate: template } },
      ...['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet'].map((kind) => ({
        apiVersion: 'apps/v1',
        kind,
        ...template,
      })),
      { apiVersion: 'v1', kind: 'ReplicationController', ...template },
      { apiVersion: 'batch/v1', kind: 'Job', ...template },
      { apiVersion: 'apps.openshift.io/v1', kind: 'DeploymentConfig', ...template },
      { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', ...template },
    ];
    for (const object of workloads) expect(podSpecOf(object), object.kind).to.equal(spec);
    expect(podSpecOf({ apiVersion: 'v1', kind: 'Service', spec })).to.equal(undefined);
    expect(podSpecOf({ apiVersion: 'example.com/v1', kind: 'Pod', spec })).to.equal(undefined);
  });

  const refused = [
    [pod('- {key: a, value: yes}'), /^f\.yaml:7:21: .*quote it/],
    [pod('- {key: a, value: 1}'), /^f\.yaml:7:21: .*quote it/],
    [pod('- {key: a, operator: Exists, value: b}'), /:7:39: .*must have no value/],
    [pod('- {key: a, operator: exists}'), /:7:24: .*Did you mean "Exists"/],
    [pod('- {key: a, effect: noschedule}'), /:7:22: .*Did you mean "NoSchedule"/],
    [pod('- {key: a, effect: NoSchedule, tolerationSeconds: 0}'), /needs "effect: NoExecute"/],
    [pod('- {key: a, effect: NoExecute, tolerationSeconds: "30"}'), /whole number/],
    [pod('- {key: a, effect: NoExecute, tolerationSeconds: 1.5}'), /whole number/],
    [pod('- {key: "a=b:NoSchedule"}'), /not a valid key/],
    [pod('- {key: a, value: "b c"}'), /not a valid value/],
    [pod('- {key: a, operator: Gt, value: b}'), /whole numbers/],
    [pod('- {operators: Exists}'), /no key must have[^]*Did you mean "operator"/],
    [pod('- a=b:NoSchedule'), /is a mapping, but this is text/],
    [pod('  key: a'), /must be a list/],
    [head('123'), /:3:18: name .*quote it/],
    ['apiVersion: v1\nspec: {containers: []}\nkind: pod', /:3:7: .*Did you mean "Pod"/],
    ['kind: Pod', /no apiVersion/],
    ['apiVersion: apps/v1\nkind: Deployment\nspec: {}', /no spec\.template\.spec/],
    ['- a', /this is a list/],
  ];
  for (const [text, message] of refused) {
    it(`refuses ${text.trim().split('\n').at(-1).trim()}`, () => expect(() => read(text)).to.throw(message));
  }

  const warned = {
    'an unknown field': [pod('- {key: a, tolerationSecond: 5}'), /:7:14: .*Did you mean "tolerationSeconds"/],
    'a dash too many': [pod('- key: a\n  - operator: Exists'), /:8:5: .*every taint/],
    'a dash too few': [pod('- key: a\n    key: b'), /:8:5: .*give it a "-"/],
    'a misspelt list': [`${head()}  toleration: []`, /:6:3: .*Did you mean "tolerations"/],
    'a list at the wrong level': [`${head()}tolerations: []`, /:6:1: .*Move them to spec\.tolerations/],
    'a patch': ['apiVersion: v1\nkind: Pod\nspec: {}', /no containers/],
  };
  for (const [name, [text, message]] of Object.entries(warned)) {
    it(`warns of ${name}`, () => expect(read(text)[0].warnings.join('\n')).to.match(message));
  }

  it('has nothing to say of a sound manifest, and keeps what it does not know', () => {
    const [{ object, warnings }] = read(
      `${pod('- {key: a, operator: Exists, value: ""}\n  - operator: Exists')}extra: 1`,
    );
    expect([warnings, object.extra]).to.eql([[], 1]);
  });
});
