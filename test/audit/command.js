import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { parseToleration } from '#lib/model/kubernetes/toleration.js';

const MAIN = fileURLToPath(import.meta.resolve('#lib/cli/main.js'));

export function runAudit(args, options) {
  return execaNode(MAIN, ['audit', ...args], { reject: false, nodeOptions: [], ...options });
}

/** Objects go in through standard input. */
export async function auditJson(args, objects) {
  const input = objects?.map((object) => JSON.stringify(object)).join('\n');
  const { stdout, stderr, exitCode } = await runAudit([...(objects ? ['-'] : []), ...args, '--json'], { input });
  if (exitCode > 1) throw new Error(stderr);
  return { ...JSON.parse(stdout), exitCode };
}

export function workload(kind, name, tolerates = [], more = {}) {
  const tolerations = tolerates.map((each) => (typeof each === 'string' ? parseToleration(each) : each));
  const spec = { containers: [{ name: 'main', image: 'example.invalid/web:1' }], tolerations, ...more };
  if (kind === 'Pod') return { apiVersion: 'v1', kind, metadata: { name }, spec };
  const labels = { app: name };
  const template = { metadata: { labels }, spec };
  return { apiVersion: 'apps/v1', kind, metadata: { name }, spec: { selector: { matchLabels: labels }, template } };
}
