import { folderWith } from '../support/cli.js';
import { profiled, seconds } from './measure.js';

// One attempt meets every workload if every node is drained. With one node, further attempts meet the rest.
const DRAINS = ['drain: all', 'drain: 1'];
const steps = (drain) => `nodes: 3
steps:
  - create: chart.json
  - keepReady: 1
  - ${drain}
  - expect: ready
`;

/** A Deployment of two replicas on two nodes, with its Service and its disruption budget. */
function service(name) {
  const [metadata, labels] = [{ name }, { 'app.kubernetes.io/instance': 'shop', 'app.kubernetes.io/name': name }];
  const selector = { matchLabels: labels };
  const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector: selector }];
  const spec = {
    containers: [{ name: 'main', image: 'example.invalid/shop:1', ports: [{ containerPort: 8080 }] }],
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } },
  };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas: 2, selector, template: { metadata: { labels }, spec } },
    },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 8080 }] } },
    { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { selector, maxUnavailable: 1 } },
  ];
}

function chartFolder(workloads, drain) {
  const items = Array.from({ length: workloads }, (_, index) => service(`part-${index}`)).flat();
  return folderWith({
    'chart.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    'chart.yaml': steps(drain),
  });
}

export async function benchCharts() {
  const rows = [];
  for (const drain of DRAINS) rows.push(...(await rowsOf(drain)));
  return rows;
}

async function rowsOf(drain) {
  const runs = [];
  for (const workloads of [30, 300]) {
    const began = performance.now();
    const { results, megabytes, cpuMs } = await profiled(['run', `${chartFolder(workloads, drain)}/chart.yaml`]);
    runs.push({ workloads, verdict: results.chart.verdict, megabytes, cpuMs, ms: performance.now() - began });
  }
  const growth = (what, field) => {
    const [few, many] = runs.map((run) => run[field]);
    const measured = `${(many / few).toFixed(1)} times: ${seconds(few)} to ${seconds(many)}`;
    return { what: `${what}, for ten times the workloads`, target: '10 times', measured, met: many <= 10 * few };
  };
  return [
    ...runs.map(({ workloads, verdict, megabytes }) => ({
      what: `a chart of ${workloads} workloads, with "${drain}"`,
      target: 'pass, in 400 MB',
      measured: `${verdict}, ${megabytes} MB`,
      met: verdict === 'pass' && megabytes <= 400,
    })),
    growth('the time from the command to its exit', 'ms'),
    growth("the harness's CPU time", 'cpuMs'),
  ];
}
