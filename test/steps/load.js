import { loadSteps } from '#lib/steps/load-steps.js';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';

export const TIMING = { timeScale: 1, lagBudgetMs: 2000, timeoutMs: 300_000 };

export const POD = `apiVersion: v1
kind: Pod
metadata: { name: web }
spec:
  containers: [{ name: main, image: example.invalid/web:1 }]
  tolerations: [{ key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 2 }]
`;

export const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: main, image: example.invalid/web:1 }]
      tolerations: [{ key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 1 }]
`;

/** A step file in which the first step is on line 2. */
export const stepFile = (...steps) => `steps:\n${steps.map((step) => `  - ${step}\n`).join('')}`;

/** An error's message has the folder left out. */
export function load(text, files = {}, timing = {}) {
  const folder = folderWith({ 'pod.yaml': POD, 'deployment.yaml': DEPLOYMENT, ...files, 'steps.yaml': text });
  try {
    return loadSteps(join(folder, 'steps.yaml'), { ...TIMING, ...timing });
  } catch (error) {
    error.message = error.message.replaceAll(`${folder}/`, '');
    throw error;
  }
}
