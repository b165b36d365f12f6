import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { workload } from '../audit/command.js';
import { LONG_STEP_FILES, PAST_A_LIMIT } from './limits-inputs.js';
import { profiled } from './measure.js';

/** Some 1.5 kB, as in a dump. Every other one lacks the toleration. */
function deployment(index) {
  const container = {
    name: 'main',
    image: 'example.invalid/web:1',
    env: ['A', 'B', 'C', 'D', 'E'].map((name) => ({ name, value: `value-of-${name}` })),
    ports: [{ containerPort: 8080, protocol: 'TCP' }],
    resources: { limits: { cpu: '1', memory: '1Gi' }, requests: { cpu: '100m', memory: '128Mi' } },
    readinessProbe: { httpGet: { path: '/ready', port: 8080 }, periodSeconds: 10 },
    volumeMounts: [{ name: 'config', mountPath: '/etc/web' }],
  };
  const volumes = [{ name: 'config', configMap: { name: 'web' } }];
  const tolerates = ['gpu=true:NoSchedule', index % 2 ? 'spot:NoExecute' : 'other:NoExecute for 30s'];
  return workload('Deployment', `web-${index}`, tolerates, { containers: [container], volumes });
}

const list = (items) => ({ apiVersion: 'v1', kind: 'List', items });
const FORMS = {
  documents: (items) => items.map((item) => dump(item)).join('---\n'),
  'one YAML List': (items) => dump(list(items), { noRefs: true }),
  'one JSON List': (items) => JSON.stringify(list(items), null, 4),
};

/** The median of three whole runs of the command, and the highest peak. */
async function measure(folder, count, write) {
  const file = join(folder, 'workloads.yaml');
  writeFileSync(file, write(Array.from({ length: count }, (_, index) => deployment(index))));
  const runs = [];
  for (let run = 0; run < 3; run++) {
    const { stdout, stderr, durationMs, megabytes } = await profiled(['audit', file, '--taint', 'spot:NoExecute']);
    if (!stdout.includes(`\n${Math.ceil(count / 2)} of ${count} workload`)) throw new Error(`Wrong audit: ${stderr}`);
    runs.push({ seconds: durationMs / 1000, megabytes });
  }
  runs.sort((a, b) => a.seconds - b.seconds);
  return { seconds: runs[1].seconds, megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)) };
}

const show = ({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${megabytes} MB`;

/** In CPU time, which other programs on the machine disturb less. */
async function measureRefusal(folder, command, text, message) {
  const file = join(folder, 'input.yaml');
  writeFileSync(file, text);
  const args = command === 'audit' ? ['audit', file, '--taint', 'a:NoExecute'] : ['run', file];
  const { exitCode, stderr, cpuMs, megabytes } = await profiled(args);
  if (exitCode !== 2 || !message.test(stderr)) throw new Error(`Wrong refusal: ${stderr}`);
  return { seconds: cpuMs / 1000, megabytes };
}

export async function benchLimits(folder) {
  const rows = [];
  for (const [what, [command, write, message]] of Object.entries(PAST_A_LIMIT)) {
    const cost = await measureRefusal(folder, command, write(), message);
    const met = cost.seconds <= 3 && cost.megabytes <= 500;
    rows.push({ what: `refusing ${what}`, target: '3 s of CPU, 500 MB', measured: show(cost), met });
  }
  for (const [what, write] of Object.entries(LONG_STEP_FILES)) {
    const small = await measureRefusal(folder, 'run', write(100), /"the-end"/);
    const large = await measureRefusal(folder, 'run', write(1000), /"the-end"/);
    const growth = large.seconds / small.seconds;
    rows.push({
      what: `checking 1,000 pods and 500 steps: ${what}`,
      target: '10 times the CPU of a tenth of the pods, at most',
      measured: `${show(large)}; ${growth.toFixed(1)} times`,
      met: growth <= 10,
    });
  }
  return rows;
}

export async function benchAudit() {
  const folder = mkdtempSync(join(tmpdir(), 'evictest-'));
  try {
    const one = await measure(folder, 1, FORMS.documents);
    const rows = [{ what: 'audit, one small file', target: '0.5 s', measured: show(one), met: one.seconds <= 0.5 }];
    for (const [form, write] of Object.entries(FORMS)) {
      const [small, large] = [await measure(folder, 1000, write), await measure(folder, 10_000, write)];
      const growth = large.seconds / small.seconds;
      rows.push(
        {
          what: `audit, 10,000 workloads as ${form}`,
          target: '10 s, 500 MB',
          measured: show(large),
          met: large.seconds <= 10 && large.megabytes <= 500,
        },
        {
          what: `audit, from 1,000 to 10,000 as ${form}`,
          target: '10 times as long, at most',
          measured: `${growth.toFixed(1)} times, from ${show(small)}`,
          met: growth <= 10,
        },
      );
    }
    return [...rows, ...(await benchLimits(folder))];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
