const times = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('');
const POD = 'apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: []}\n';

const podOf = (n) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: `p${n}` },
  spec: {
    containers: [{ name: 'main', image: 'example.invalid/web:1' }],
    tolerations: [{ operator: 'Exists', effect: 'NoExecute', tolerationSeconds: n + 1 }],
  },
});
const createPods = (count) =>
  `- create: { apiVersion: v1, kind: List, items: [${times(count, (n) => `${JSON.stringify(podOf(n))}, `)}] }\n`;

/** Input that is past a limit: the command, the text, and what the refusal must say. */
export const PAST_A_LIMIT = {
  '22 MB with 11 million values': ['audit', () => `${POD}x: [${'1,'.repeat(11e6)}1]`, /keys and values/],
  '105 MB of JSON': ['audit', () => `{"items":[${'{"a":"bc"},'.repeat(9.55e6)}{}]}`, /MiB/],
  '95 MB of JSON with too many values': [
    'audit',
    () => `{"é€":[${'{"name": "twenty-one characters"},\n'.repeat(2.7e6)}{}]}`,
    /keys and values/,
  ],
  '90 MB of YAML with too many values': ['audit', () => '- name: twenty-one characters\n'.repeat(3e6), /and values/],
  '90 million empty lines': ['audit', () => '\n'.repeat(9e7), /lines/],
  'deep nesting at the end of 80 MB': [
    'audit',
    () => `${`- name: ${'x'.repeat(70)}\n`.repeat(1e6)}- ${'['.repeat(200)}`,
    /levels/,
  ],
  'aliases that multiply': [
    'audit',
    () => `a0: &a0 [x]\n${times(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`,
    /aliases/,
  ],
  '5,001 pods': ['run', () => `steps:\n${createPods(5001)}`, /5000 objects/],
  '150,000 steps': ['run', () => `steps:\n${'- wait: 1s\n'.repeat(150_000)}`, /500 steps/],
  'a million steps': ['run', () => `steps:\n${'- wait: 1s\n'.repeat(1e6)}`, /keys and values/],
};

/** Step files of this many pods and 500 steps. Each ends with a mistake, so that no cluster starts. */
export const LONG_STEP_FILES = Object.fromEntries(
  Object.entries({
    'one taint, on and off': (index) => (index % 2 ? 'untaint: a' : 'taint: a:NoExecute'),
    'a new taint in each step': (index) => `taint: key-${index % 100}=v${index}:NoExecute`,
    'pods recreated': (index) => (index % 2 ? `recreate: p${index % 100}` : `taint: a=v${index}:NoExecute`),
  }).map(([name, step]) => [
    name,
    (pods) => `steps:\n${createPods(pods)}${times(498, (n) => `- ${step(n)}\n`)}- delete: the-end\n`,
  ]),
);
