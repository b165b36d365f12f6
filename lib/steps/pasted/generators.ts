import type { JsonObject } from '../../input/json.js';
import { withPatch } from '../../input/merge-patch.js';
import { quote } from '../../input/parse-fields.js';
import { parseSelector } from '../../model/kubernetes/parse-selector.js';
import { InputError } from '../../support/input-error.js';
import type { Flags } from './flags.js';
import { type Command, namespaceIn, type Reading } from './reading.js';

const LIMITS = { 'min-available': 'minAvailable', 'max-unavailable': 'maxUnavailable' };
const BUDGET: Command = { flags: ['selector', ...Object.keys(LIMITS)], read: readBudget };
const DEPLOYMENT: Command = { flags: ['image', 'replicas', 'port'], read: readDeployment };

/** The commands that make a manifest from their flags. */
export const GENERATORS: [string, Command][] = [
  ['run', { flags: ['image', 'labels', 'selector', 'restart', 'overrides', 'port', 'env', 'command'], read: readRun }],
  ['create deployment', DEPLOYMENT],
  ['create deploy', DEPLOYMENT],
  ['create poddisruptionbudget', BUDGET],
  ['create pdb', BUDGET],
];

function readRun(flags: Flags): Reading {
  const [name, ...words] = namedIn(flags);
  // To this command, -l is --labels.
  const labels = flags.last('labels') ?? flags.last('selector');
  const env = flags.all('env').map(pairIn);
  const container = {
    name,
    ...containerIn(flags),
    ...(words.length > 0 && { [flags.isOn('command') ? 'command' : 'args']: words }),
    ...(env.length > 0 && { env: env.map(([key, value]) => ({ name: key, value })) }),
  };
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      labels: labels === undefined ? { run: name } : labelsIn(labels),
    },
    spec: { containers: [container], restartPolicy: flags.last('restart') ?? 'Always' },
  };
  return creating(withPatch(pod, flags.yaml('overrides') ?? {}) as JsonObject, flags);
}

function readDeployment(flags: Flags): Reading {
  const [name, ...command] = namedIn(flags);
  if (flags.all('image').length > 1) throw new InputError('only one --image is read. Write a manifest for several.');
  const [labels, container] = [{ app: name }, containerIn(flags)];
  const nameOfImage = container.image.replace(/.*\//, '').replace(/[:@].*/, '');
  const containers = [
    { name: nameOfImage.toLowerCase().replaceAll(/[^a-z\d-]/g, '-'), ...container, ...(command[0] && { command }) },
  ];
  const template = { metadata: { labels }, spec: { containers } };
  const spec = { replicas: flags.whole('replicas') ?? 1, selector: { matchLabels: labels }, template };
  return creating({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, labels }, spec }, flags);
}

function readBudget(flags: Flags): Reading {
  const [[name, more], selector] = [namedIn(flags), flags.last('selector')];
  const [limit, second] = Object.entries(LIMITS).filter(([flag]) => flags.last(flag) !== undefined);
  if (!selector || !limit || second || more)
    throw new InputError('kubectl needs one name, --selector, and one of --min-available and --max-unavailable.');
  const [flag, field] = limit;
  const amount = /^\d+%$/.test(flags.last(flag) ?? '') ? flags.last(flag) : flags.whole(flag);
  const isPlain = /^[^,=!\s]+=[^,=\s]*(,[^,=!\s]+=[^,=\s]*)*$/.test(selector);
  const spec = { selector: isPlain ? { matchLabels: labelsIn(selector) } : parseSelector(selector), [field]: amount };
  return creating({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name }, spec }, flags);
}

function namedIn({ args: [name = '', ...rest] }: Flags): [string, ...string[]] {
  if (/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name)) return [name, ...rest];
  throw new InputError(`${quote(name)} is not the name of an object. Use small letters, digits, "-" and ".".`);
}

function containerIn(flags: Flags) {
  const [image, containerPort] = [flags.last('image'), flags.whole('port')];
  if (!image) throw new InputError('kubectl needs --image. Add one, such as --image=registry.k8s.io/pause:3.10.');
  return { image, ...(containerPort !== undefined && { ports: [{ containerPort }] }) };
}

function labelsIn(list: string): Record<string, string> {
  return Object.fromEntries(list.split(',').map(pairIn));
}

export function pairIn(word: string): [key: string, value: string] {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
  if (key) return [key, value];
  throw new InputError(`${quote(word)} is not of the form key=value.`);
}

function creating(object: JsonObject, flags: Flags): Reading {
  // Its selector and its labels must not be one object.
  return { step: { create: JSON.parse(JSON.stringify(object)) as JsonObject, ...namespaceIn(flags) }, kubectl: {} };
}
