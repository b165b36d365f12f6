import { isObject, type JsonObject } from '../../input/json.js';
import { quote } from '../../input/parse-fields.js';
import { InputError } from '../../support/input-error.js';
import type { Head } from '../head.js';
import type { Flags } from './flags.js';
import { pairIn } from './generators.js';
import { type Command, namespaceIn, type Reading, type Session } from './reading.js';
import { objectsIn } from './targets.js';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const LEVELS = ['privileged', 'baseline', 'restricted'] as const;
/** No other label of these has an effect on whether a pod is admitted here. */
const OF_ADMISSION = /^(pod-security\.kubernetes\.io|security\.openshift\.io)\//;
/** A strategic merge patch replaces these lists whole, as a plain one does. */
const WHOLE_LISTS = [
  ...['tolerations', 'matchExpressions', 'matchFields', 'nodeSelectorTerms', 'values', 'namespaces'],
  ...['requiredDuringSchedulingIgnoredDuringExecution', 'preferredDuringSchedulingIgnoredDuringExecution'],
];

/** The commands that change objects which are there. */
export const CHANGES: [string, Command][] = [
  ['label', { flags: ['overwrite'], read: readLabels }],
  ['annotate', { flags: ['overwrite'], read: readAnnotations }],
  ['scale', { flags: ['replicas'], read: readScale }],
  ['patch', { flags: ['patch', 'type'], read: (flags) => patching(flags, patchIn(flags)) }],
  ['rollout restart', { flags: [], read: readRestart }],
];

function patching(flags: Flags, patch: JsonObject, words = flags.args): Reading[] {
  return objectsIn(words).map(({ kind, name }) =>
    kind === 'node'
      ? { step: { with: patch }, nodes: { field: 'patch', choice: { names: [name] } } }
      : { step: { patch: `${kind}/${name}`, with: patch, ...namespaceIn(flags) }, kubectl: {} },
  );
}

/** The words that name objects, and then the keys to set, or with `null` to remove. */
function keysIn({ args }: Flags, noun: string) {
  const first = args.findIndex((word) => /=|-$/.test(word));
  if (first < 0) throw new InputError(`this line has no ${noun}. End it with one, such as pool=db or pool-.`);
  const changeOf = (word: string) => (/^[^=]+-$/.test(word) ? ([word.slice(0, -1), null] as const) : pairIn(word));
  return [args.slice(0, first), args.slice(first).map(changeOf)] as const;
}

function readAnnotations(flags: Flags): Reading[] {
  const [words, annotations] = keysIn(flags, 'annotation');
  if (objectsIn(words)[0]?.kind === 'namespace')
    throw new InputError("a namespace's annotations are read only from its manifest. Put them there.");
  return patching(flags, { metadata: { annotations: Object.fromEntries(annotations) } }, words);
}

function readLabels(flags: Flags, head: Head, session: Session): Reading[] {
  const [words, labels] = keysIn(flags, 'label');
  if (objectsIn(words)[0]?.kind !== 'namespace')
    return patching(flags, { metadata: { labels: Object.fromEntries(labels) } }, words);

  for (const [key, value] of labels) {
    if (!OF_ADMISSION.test(key))
      throw new InputError(`of a namespace's labels, only Pod Security's are read. Put ${quote(key)} in its manifest.`);
    if (key !== ENFORCE) continue;
    const level = LEVELS.find((one) => one === value);
    if (!level) throw new InputError(`${ENFORCE} is one of ${LEVELS.join(', ')}.`);
    if (level !== (session.podSecurity ?? head.podSecurity ?? level))
      throw new InputError('the file has another Pod Security level, and all its namespaces have the same. Keep one.');
    session.podSecurity = level;
  }
  return [];
}

function readScale(flags: Flags): Reading[] {
  const replicas = flags.whole('replicas');
  if (replicas === undefined) throw new InputError('kubectl needs --replicas. Add it, as in --replicas=3.');
  return patching(flags, { spec: { replicas } });
}

function readRestart(flags: Flags, _: Head, session: Session): Reading[] {
  // Each restart needs another value, and the same file must give the same steps.
  const restartedAt = new Date(1000 * (session.restarts = (session.restarts ?? 0) + 1)).toISOString();
  const annotations = { 'kubectl.kubernetes.io/restartedAt': restartedAt };
  return patching(flags, { spec: { template: { metadata: { annotations } } } });
}

/** As a JSON merge patch, if one can say the same. */
function patchIn(flags: Flags): JsonObject {
  const [given, type] = [flags.yaml('patch'), flags.last('type') ?? 'strategic'];
  if (type === 'json' && Array.isArray(given)) return given.map(mergeOf).reduce(combined, {});
  if (!['strategic', 'merge'].includes(type) || !isObject(given))
    throw new InputError(
      `kubectl needs -p with a mapping, or with a list for --type=json. Write -p '{"spec":{"replicas":2}}'.`,
    );
  const merged = type === 'strategic' ? mergedIn(given) : undefined;
  if (merged)
    throw new InputError(
      `a strategic merge of ${quote(merged)} is not read. Add --type=merge, and give the whole of each list.`,
    );
  return given;
}

/** The first field for which a strategic merge patch may differ from a plain one. */
function mergedIn(patch: JsonObject): string | undefined {
  return Object.entries(patch)
    .map(([key, value]) => {
      if (key.startsWith('$') || (Array.isArray(value) && !WHOLE_LISTS.includes(key))) return key;
      return isObject(value) ? mergedIn(value) : undefined;
    })
    .find(Boolean);
}

function mergeOf(operation: unknown): JsonObject {
  const { op, path, value } = isObject(operation) ? operation : ({} as JsonObject);
  const keys = String(path).split('/').slice(1);
  const isPlain = op === 'remove' || ((op === 'add' || op === 'replace') && value !== undefined && !isObject(value));
  if (!isPlain || keys.length === 0 || keys.some((key) => /^(\d+|-)$/.test(key)))
    throw new InputError(
      'of a JSON patch, only add, replace and remove of a whole list or a single value are read. Write it with --type=merge.',
    );
  return keys.reduceRight<unknown>(
    (inner, key) => ({ [key.replaceAll('~1', '/').replaceAll('~0', '~')]: inner }),
    op === 'remove' ? null : value,
  ) as JsonObject;
}

/** Unlike applying one to the other, this keeps each null. */
function combined(first: JsonObject, second: JsonObject): JsonObject {
  const entries = Object.entries(second).map(([key, value]) => {
    const earlier = first[key];
    return [key, isObject(earlier) && isObject(value) ? combined(earlier, value) : value] as const;
  });
  return { ...first, ...Object.fromEntries(entries) };
}
