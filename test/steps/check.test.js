import { InputError } from '#lib/support/input-error.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { EXPECTATIONS } from '#lib/steps/expectations.js';
import { loadSteps } from '#lib/steps/load-steps.js';
import { stepsJsonSchema, STEPS, VERBS } from '#lib/steps/schema.js';
import { expect } from 'chai';
import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, load as parse } from 'js-yaml';
import { blocks, read } from '../docs/pages.js';
import { folderWith, ROOT } from '../support/cli.js';
import { DEPLOYMENT, load, POD, stepFile, TIMING } from './load.js';

const EVERY_VERB = read('test/fixtures/format-1/steps.yaml');
const afterPod = (...steps) => stepFile('run: p', ...steps);
const numbered = (count, text) => Array.from({ length: count }, (_, index) => text(index));
const createPods = (count) => {
  const items = numbered(count, (n) => ({ ...parse(POD), metadata: { name: `p${n}` } }));
  return `create: ${JSON.stringify({ apiVersion: 'v1', kind: 'List', items })}`;
};
const tolerating = (length, ...steps) => stepFile(`{ run: p, tolerates: "a:NoExecute for ${length}" }`, ...steps);

describe('a step file that cannot work', () => {
  const REFUSED = [
    ['', /^steps.yaml:1:1: this file is empty/],
    ['- run: p', /^steps.yaml:1:1: .* a list\. Begin with "steps:"/],
    [POD, /^steps.yaml:1:1: this is a manifest.*create: FILE/],
    ['step:\n  - run: p', /^steps.yaml:1:1: .*no field "step"\. Did you mean "steps"/],
    [`${afterPod()}---\n${POD}`, /^steps.yaml:4:1: a step file is one document/],
    [`provokes: kubernetes/kubernetes#107534\n${afterPod()}`, /^steps.yaml:1:11: .*Did you mean ".*#107543"/],
    [afterPod('tiant: a:NoExecute'), /^steps.yaml:3:5: unknown step "tiant"\. Did you mean "taint"/],
    [afterPod('sleep: 5s'), /^steps.yaml:3:5: .*Did you mean "wait"/],
    [afterPod('assert: evicted'), /^steps.yaml:3:5: .*Did you mean "expect"/],
    [afterPod('expect: Running'), /^steps.yaml:3:13: .*Did you mean "running"/],
    [stepFile('expect: ready', 'run: p'), /^steps.yaml:2:5: no step has created a pod yet/],
    [afterPod('{ expect: ready, pod: q }'), /^steps.yaml:3:27: no earlier step created "q"/],
    [afterPod('run: q', 'expect: evicted'), /^steps.yaml:4:5: there are several pods/],
    [afterPod('{ expect: ready, within: 10 }'), /^steps.yaml:3:30: within must be a duration with its unit/],
    [afterPod('{ expect: ready, within: soon }'), /^steps.yaml:3:30: "soon" is not a duration/],
    [afterPod('{ expect: ready, for: 0s }'), /^steps.yaml:3:27: nothing can go wrong in no time/],
    [afterPod('{ expect: ready, for: 6m }'), /^steps.yaml:3:5: .*ends 360s .*timeout of 300s/],
    [afterPod('{ expect: ready, after: 1s }'), /^steps.yaml:3:22: "expect: ready" has no field "after"/],
    [afterPod('{ expect: evicted, after: 1s, within: 2s }'), /^steps.yaml:3:35: "after" already says when/],
    [afterPod('{ expect: gone, after: 5s, within: 2s }'), /^steps.yaml:3:40: no time is both 5s or more/],
    [afterPod('expect: hasToleration'), /^steps.yaml:3:13: .*needs the field "toleration"/],
    [afterPod('{ expect: hasToleration, toleration: [] }'), /^steps.yaml:3:42: this is empty/],
    [afterPod('{ expect: tolerates, taints: a }'), /^steps.yaml:3:34: "a" has no valid effect/],
    [afterPod('{ expect: runsOn, node: 1 }'), /^steps.yaml:3:5: .*is about a workload, and p is a bare pod/],
    [afterPod('{ expect: evicted, node: pool=db }'), /^steps.yaml:3:30: no pool has the label "pool=db"/],
    [
      stepFile('create: deployment.yaml', '{ expect: status, status: { readyReplica: 0 } }'),
      /^steps.yaml:3:\d+: .*no counter "readyReplica"\. Did you mean "readyReplicas"/,
    ],
    [afterPod('keepReady: 0'), /^steps.yaml:3:16: keepReady must be a number of pods, from 1/],
    [afterPod('keepReady: 2'), /^steps.yaml:3:16: p is a single pod/],
    [afterPod('wait 5s'), /^steps.yaml:3:5: a step is a name, a colon/],
    [
      afterPod('taint: a:NoExecute\n    wait: 5s'),
      /^steps.yaml:4:5: these are two steps in one\. Put "- " before "wait"/,
    ],
    [afterPod('taint: a:NoExecute\n    taint: b:NoExecute'), /^steps.yaml:4:5: .*"taint" twice\. Put "- "/],
    [afterPod('taint: a:NoExecute\n    on: 2'), /^steps.yaml:4:5: .*no field "on"\. Did you mean "node"/],
    [afterPod('{ taint: "a:NoExecute", node: worker-1 }'), /^steps.yaml:3:\d+: node must be a node's number/],
    [afterPod('cordon: "2"'), /^steps.yaml:3:13: .*Remove the quotes/],
    [afterPod('taint: a=b:NoExcute'), /^steps.yaml:3:12: "a=b:NoExcute" has no valid effect/],
    [afterPod('taint: [a:NoExecute, b]'), /^steps.yaml:3:26: "b" has no valid effect/],
    [afterPod('taint: a=1:NoExecute a=2:NoExecute'), /^steps.yaml:3:12: a:NoExecute is here twice/],
    [afterPod('taint: node.kubernetes.io/unreachable:NoExecute'), /^steps.yaml:3:12: .*cannot be faked.*failNode/],
    [afterPod('taint: key1:NoExecute', 'untaint: key2'), /^steps.yaml:4:14: node 1 has no taint key2.*mean "key1"/],
    [afterPod('taint: a:NoExecute', '{ taint: a-, node: 2 }'), /^steps.yaml:4:14: node 2 has no taint a /],
    [afterPod('wait: 60'), /^steps.yaml:3:11: wait must be a duration with its unit.*the number 60/],
    [afterPod('wait: 5 seconds'), /^steps.yaml:3:11: "5 seconds" is not a duration/],
    [afterPod('wait: dedline'), /^steps.yaml:3:11: .*Did you mean "deadline"/],
    [afterPod('wait: evicted-1s'), /^steps.yaml:3:11: .*only a deadline is known beforehand/],
    [afterPod('wait: deadline'), /^steps.yaml:3:11: p has no deadline at this step/],
    [afterPod('wait: fired'), /^steps.yaml:3:11: no earlier step is a fault/],
    [afterPod('run: q', 'tolerate: a'), /^steps.yaml:4:5: there are several pods.*"pod: p" or "pod: q"/],
    [afterPod('run: p'), /^steps.yaml:3:10: Pod p is still there from step 1\. Use recreate/],
    [afterPod('holdReply: delete'), /^steps.yaml:3:16: .*Did you mean "DELETE"/],
    [afterPod('{ holdReply: DELETE, pod: p, node: 1 }'), /^steps.yaml:3:\d+: .*not both/],
    [afterPod('{ rollOut: p, tolerates: a }'), /^steps.yaml:3:16: a bare pod has no template/],
    [`nodes: 1\n${afterPod('cordon: 2')}`, /^steps.yaml:4:5: this is on node 2, but "nodes" is 1/],
    [`nodes: [{ cuont: 2 }]\n${afterPod()}`, /^steps.yaml:1:11: a pool has no field "cuont"\. Did you mean "count"/],
    [`nodes: [2]\n${afterPod()}`, /^steps.yaml:1:8: nodes must be a number from 1 to 100, or a list of pools/],
    [`nodes: []\n${afterPod()}`, /^steps.yaml:1:8: nodes must be a list of one pool or more/],
    [`nodes: [{ count: 60 }, { count: 41 }]\n${afterPod()}`, /^steps.yaml:1:8: these pools have 101 nodes/],
    [`nodes: [{ labels: { zone: 1 } }]\n${afterPod()}`, /^steps.yaml:1:27: labels must be text .* in quotes/],
    [`nodes: [{ labels: { zone: a b } }]\n${afterPod()}`, /^steps.yaml:1:27: "a b" is not a label's value/],
    [`nodes: [{ taints: [a=b] }]\n${afterPod()}`, /^steps.yaml:1:20: "a=b" has no valid effect/],
    [`needs: { spareNode: 0 }\n${afterPod()}`, /^steps.yaml:1:10: "needs" has no field .* "spareNodes"/],
    [`needs: { minVersion: 1.30 }\n${afterPod()}`, /^steps.yaml:1:22: minVersion must be a version in quotes/],
    [`needs: { apiServerFlags: [v=2] }\n${afterPod()}`, /^steps.yaml:1:27: apiServerFlags must be a flag/],
    [stepFile('create: pod.yaml', 'delete: wbe'), /^steps.yaml:3:13: no earlier step created "wbe".*mean "web"/],
    [stepFile('run: pod.yaml'), /^steps.yaml:2:10: .*For a file, use create/],
    [stepFile('create: pods.yaml'), /^steps.yaml:2:13: there is no file pods.yaml/],
    [stepFile('create: { apiVersion: v1, kind: Node }'), /^steps.yaml:2:\d+: a Node cannot be created from a manifest/],
    [stepFile('taint: a:NoExecute'), /^steps.yaml:2:3: no step creates a pod/],
    [tolerating('1.5s'), /^steps.yaml:2:26: .*whole seconds/],
    [tolerating('1h', 'taint: a:NoExecute'), /^steps.yaml:2:5: Pod p is due under a:NoExecute 3600s .*--timeout 62m/],
    [afterPod('failNode: silent'), /^steps.yaml:2:5: Pod p is due under node.kubernetes.io\/unreachable.* 300s/],
    [afterPod('wait: 3m', 'wait: 3m'), /^steps.yaml:4:5: this wait ends 360s .*timeout of 300s/],
    [afterPod(...Array(500).fill('wait: 0s')), /^steps.yaml:502:5: a file may have 500 steps/],
    [stepFile(createPods(5000), 'run: p'), /^steps.yaml:3:10: a file may create 5000 objects/],
    [stepFile(createPods(5000), 'create: pod.yaml'), /^steps.yaml:3:13: .*5000 objects/],
    [afterPod(`taint: [${numbered(20_001, (n) => `k${n}:NoSchedule`).join(', ')}]`), /^steps.yaml:3:\d+: .*100 taints/],
    [afterPod(...numbered(101, (n) => `taint: k${n}:NoSchedule`)), /^steps.yaml:103:12: .*100 taints at a time/],
    [
      stepFile('{ run: p, device: gpu-0 }', ...numbered(101, (n) => `taintDevice: k${n}:NoSchedule`)),
      /^steps.yaml:103:18: .*100 taints at a time/,
    ],
    [afterPod(...numbered(101, (n) => `tolerate: k${n}`)), /^steps.yaml:103:5: a pod may have 100 tolerations/],
    [afterPod('wait:\u00A05s'), /^steps.yaml:3:10: this is a no-break space/],
  ];
  for (const [text, message] of REFUSED)
    it(`is refused with ${message.source}`, () => expect(() => load(text)).to.throw(InputError, message));

  it('is refused at the line of the manifest that is wrong', () => {
    const files = { 'pod.yaml': POD.replace('Exists', 'Exist') };
    expect(() => load(stepFile('create: pod.yaml'), files)).to.throw(/^pod.yaml:6:\d+: .*Did you mean "Exists"/);
  });

  it('is refused if it is too large together with its manifests', () => {
    const files = { 'large.yaml': `${POD}# ${'x'.repeat(9 * 2 ** 20)}` };
    expect(load(stepFile('create: large.yaml'), files).evictions).to.equal(1);
    expect(() => load(stepFile('create: large.yaml', 'delete: web', 'create: large.yaml'), files)).to.throw(
      /^large.yaml: larger than the limit of 16 MiB for a step file and its manifests/,
    );
  });

  it('is refused if only the time scale puts its deadline out of reach', () => {
    const text = tolerating('120s', 'taint: a:NoExecute');
    expect(load(text).seconds).to.equal(124);
    expect(() => load(text, {}, { timeScale: 3 })).to.throw(/360s into the scenario at --time-scale 3/);
  });

  it('gives a placed message, and never a crash, whatever is done to it', () => {
    const file = join(folderWith(), 'steps.yaml');
    const whole = parse(EVERY_VERB);
    const fields = [...new Set(Object.values(STEPS).flatMap(({ schema }) => Object.keys(schema.shape))), '__proto__'];
    const values = whole.steps.flatMap((step) => Object.values(step)).filter((value) => !value.kind);
    const value = fc.oneof(fc.constantFrom(...values), fc.constantFrom('', [], [''], ' ', '-', 'a\0'), fc.jsonValue());
    // A text under `create` would name a path, and could be any folder of this machine.
    const field = fc.constantFrom(...fields.filter((name) => name !== 'create'));
    const changed = fc.tuple(fc.nat(whole.steps.length - 1), field, value, fc.boolean()).map(([at, key, to, alone]) => {
      const step = { ...(alone ? {} : whole.steps[at]), [key]: to };
      return dump({ ...whole, steps: whole.steps.with(at, step) });
    });
    const damaged = fc
      .tuple(fc.nat(EVERY_VERB.length), fc.nat(30), fc.string({ unit: fc.constantFrom(...' \n:-[]{}"&*!1a') }))
      .map(([at, length, text]) => EVERY_VERB.slice(0, at) + text + EVERY_VERB.slice(at + length));
    const property = fc.property(fc.oneof(changed, damaged), (text) => {
      writeFileSync(file, text);
      try {
        loadSteps(file, TIMING);
      } catch (error) {
        if (!(error instanceof InputError) || !/steps\.yaml:\d+:\d+: \S/.test(error.message)) throw error;
      }
    });
    fc.assert(property, { seed: 6, numRuns: Number(process.env.FUZZ_RUNS ?? 500) });
  });
});

describe('a step file that can work', () => {
  it('has its needs worked out from its steps', () => {
    expect(load(afterPod('{ taint: "a=b:NoExecute c:NoSchedule", node: 3 }')).needs).to.eql({
      nodes: 3,
      taints: ['a=b:NoExecute'],
    });
    expect(load(afterPod('holdWatch: pod')).needs).to.eql({ nodes: 1, taints: [], faults: true });
    expect(load(EVERY_VERB).needs).to.include({ nodes: 2, alone: true, nodeFailure: true, workloads: true });
  });

  it('expects an eviction of each pod that it creates, and has the controller to itself for more than ten', () => {
    const estimate = (manifest, ...steps) => {
      const { evictions, needs } = load(stepFile('create: it.yaml', ...steps), { 'it.yaml': manifest });
      return [evictions, needs.alone ?? false];
    };
    const having = (field) => DEPLOYMENT.replace('spec:\n', `spec:\n  ${field}\n`);
    expect(estimate(DEPLOYMENT)).to.eql([1, false]);
    expect(estimate(having('replicas: 10'), 'recreate: web')).to.eql([20, false]);
    expect(estimate(having('replicas: 10'), 'run: p')).to.eql([11, true]);
    expect(estimate(having('parallelism: 4').replace('apps', 'batch').replace('Deployment', 'Job'))).to.eql([4, false]);
    expect(estimate(DEPLOYMENT.replace('Deployment', 'DaemonSet'), 'cordon: 3')).to.eql([3, false]);
    expect(estimate(`${POD}---\n{ apiVersion: v1, kind: Service, metadata: { name: web } }`)).to.eql([1, false]);
  });

  it('has the default tolerations that Kubernetes would give, which the time scale does not touch', () => {
    const seconds = (manifest) =>
      load(stepFile('create: it.yaml', 'failNode: silent'), { 'it.yaml': manifest }, { timeScale: 2, timeoutMs: 1e6 })
        .seconds * 2;
    expect(seconds(POD)).to.equal(304);
    expect(seconds(DEPLOYMENT.replace('Deployment', 'DaemonSet'))).to.equal(4);
    // This toleration matches no real taint, and admission then adds none.
    expect(seconds(POD.replace('a, operator: Exists', 'node.kubernetes.io/unreachable, value: x'))).to.equal(4);
  });

  it('may create a pod again once it is due to have gone', () => {
    const steps = (wait) => stepFile('create: pod.yaml', 'taint: a:NoExecute', `wait: ${wait}`, 'create: pod.yaml');
    expect(load(steps('3s')).seconds).to.equal(9);
    expect(() => load(steps('1s'))).to.throw(/still there/);
  });

  it('lets the time pass that an expectation takes', () => {
    const steps = (...more) => stepFile('create: pod.yaml', 'taint: a:NoExecute', ...more, 'create: pod.yaml');
    expect(load(steps('expect: evicted')).seconds).to.equal(8);
    expect(() => load(steps('{ expect: running, for: 1s }'))).to.throw(/still there/);
  });

  it('may name the oldest version that it needs by two numbers', () => {
    expect(load(`needs: { minVersion: '1.29' }\n${afterPod()}`).needs.minVersion).to.equal('1.29.0');
  });

  it('may have a far deadline that it withdraws', () => {
    expect(load(tolerating('1h', 'taint: a:NoExecute', 'wait: 1s', 'untaint: a')).seconds).to.equal(5);
  });

  it('reads the same from Windows, and as JSON', () => {
    const gist = ({ needs, seconds, title }) => ({ needs, seconds, title });
    const plain = gist(load(EVERY_VERB));
    expect(gist(load(Buffer.from(`\uFEFF${EVERY_VERB.replaceAll('\n', '\r\n')}`, 'utf16le')))).to.eql(plain);
    expect(gist(load(JSON.stringify(parse(EVERY_VERB), null, '\t')))).to.eql(plain);
  });
});

describe('the description of step files', () => {
  it('has a current JSON Schema', () => {
    expect(JSON.parse(read('docs/steps.schema.json'))).to.eql(stepsJsonSchema());
  });

  it('has every verb in the manual', () => {
    for (const verb of VERBS) expect(read('docs/reference/steps.md')).to.include(`\n\`${verb}: `);
  });

  it('has every expectation in the manual', () => {
    for (const word of Object.keys(EXPECTATIONS))
      expect(read('docs/reference/expectations.md')).to.include(`| \`${word}\` |`);
  });

  it('shows only step files that can work', () => {
    const files = blocks('yaml').filter((text) => /^steps:/m.test(text));
    expect(files).to.have.length.above(5);
    const beside = {
      'chart.yaml': DEPLOYMENT,
      'store.yaml': read('examples/operator/store.yaml'),
      'maintenance.yaml':
        "{ apiVersion: example.com/v1, kind: Maintenance, metadata: { name: m }, spec: { nodeName: '${node.1}' } }",
    };
    const { operators } = readSettingsFile(join(ROOT, 'examples/operator/evictest.yaml'));
    for (const text of files) expect(() => load(text, beside, { operators }), text).not.to.throw();
  });
});
