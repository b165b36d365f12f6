import { parseSelector } from '../../../model/kubernetes/parse-selector.js';
import type { PodSelection } from '../../../model/history/pod-selection.js';
import { InputError } from '../../../support/input-error.js';
import { didYouMean } from '../../../support/suggest.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { onlyNamespace } from '../pod-group.js';
import { Selection } from '../selection.js';
import { Workload } from '../workload.js';

/** A workload or pods that the scenario has not created, and that need not exist yet. */
export type Reference = { kind: string; apiVersion: string; name: string } | { title: string; selection: PodSelection };

const KINDS = [
  { kind: 'Deployment', apiVersion: 'apps/v1', short: 'deploy' },
  { kind: 'StatefulSet', apiVersion: 'apps/v1', short: 'sts' },
  { kind: 'DaemonSet', apiVersion: 'apps/v1', short: 'ds' },
  { kind: 'ReplicaSet', apiVersion: 'apps/v1', short: 'rs' },
  { kind: 'Job', apiVersion: 'batch/v1', short: 'job' },
  { kind: 'CronJob', apiVersion: 'batch/v1', short: 'cj' },
  { kind: 'Pod', apiVersion: 'v1', short: 'po' },
];
const NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

export const EVERY_POD: Reference = { title: 'the namespace', selection: {} };

export function isSelector(text: string): boolean {
  return /[=!(]/.test(text);
}

/** Reads `statefulset/db`, `app=store` or `db`, with kubectl's other spellings of a kind. */
export function parseReference(text: string): Reference {
  if (isSelector(text)) return { title: `the selector ${text}`, selection: { selector: parseSelector(text) } };
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  if (!NAME.test(name))
    throw new InputError(
      `${JSON.stringify(text.slice(0, 80))} names no pod or workload. Write a name such as statefulset/db, or a label such as app=store.`,
    );
  if (slash < 0) return { title: name, selection: { name } };
  const { kind, apiVersion } = kindNamed(text.slice(0, slash));
  return kind === 'Pod' ? { title: `pod ${name}`, selection: { pod: name } } : { kind, apiVersion, name };
}

function kindNamed(typed: string): (typeof KINDS)[number] {
  const word = typed.toLowerCase().replace(/\.(apps|batch)$/, '');
  const names = KINDS.map(({ kind }) => kind.toLowerCase());
  const found = KINDS.find(({ short }, index) => word === short || word.replace(/s$/, '') === names[index]);
  if (found) return found;
  const fix = didYouMean(word, names) || ` Use ${names.join(', ')}, or a label such as app=store.`;
  throw new InputError(`${JSON.stringify(typed.slice(0, 80))} is not a kind of workload.${fix}`);
}

/** `written` is a namespace as the manifests spell it. Without it, a label selects in all of the scenario's. */
export function takeHoldOf(runtime: ScenarioRuntime, reference: Reference, written?: string): Workload | Selection {
  const namespace = written === undefined ? undefined : runtime.confinement.namespaceFor(written);
  if ('selection' in reference) {
    const { title, selection } = reference;
    const where = written === undefined ? '' : ` ${reference === EVERY_POD ? '' : 'in '}${written}`;
    const held = new Selection(runtime, `${title}${where}`, { ...selection, ...(namespace && { namespace }) });
    if (selection.name ?? selection.pod)
      onlyNamespace(runtime, title, [...new Set(held.lives.map((pod) => pod.namespace))]);
    return held;
  }
  const { kind, apiVersion, name } = reference;
  const collectionIn = (one: string) => `/apis/${apiVersion}/namespaces/${one}/${kind.toLowerCase()}s`;
  return new Workload(runtime, { apiVersion, kind, metadata: { name, namespace } }, collectionIn);
}
