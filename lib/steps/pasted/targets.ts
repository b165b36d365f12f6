import { quote } from '../../input/parse-fields.js';
import { InputError } from '../../support/input-error.js';

/** The kinds that steps treat in their own way, with kubectl's short names. The cluster knows those of the others. */
const SHORT_NAMES = {
  pod: 'po',
  node: 'no',
  namespace: 'ns|projects?',
  deployment: 'deploy',
  statefulset: 'sts',
  daemonset: 'ds',
  replicaset: 'rs',
  replicationcontroller: 'rc',
  job: 'job',
  cronjob: 'cj',
  poddisruptionbudget: 'pdb',
};

export function kindNamed(word: string): string {
  const isNamed = ([kind, short]: [string, string]) =>
    new RegExp(`^(${kind}s?|${short})(\\.(apps|batch|policy))?$`, 'i').test(word);
  return Object.entries(SHORT_NAMES).find(isNamed)?.[0] ?? word;
}

/** Reads `TYPE NAME…` or `TYPE/NAME…`. */
export function objectsIn(words: readonly string[]): { kind: string; name: string }[] {
  const [first = '', ...rest] = words;
  const pairs = (first.includes('/') ? words : rest.map((name) => `${first}/${name}`)).map((one) => one.split('/'));
  if (pairs.length === 0)
    throw new InputError('this line must name an object, as in deployment/web or deployment web.');
  return pairs.map((pair) => {
    const [word = '', name = ''] = pair;
    const kind = kindNamed(word);
    const isName = kind === 'node' || kind === 'namespace' ? name !== '' : /^[a-z\d][a-z\d.:-]*$/.test(name);
    if (pair.length === 2 && /^[a-z][a-z\d.-]*$/i.test(word) && isName) return { kind, name };
    throw new InputError(
      `${quote(pair.join('/'))} is not one kind and one name. Write deployment/web or deployment web.`,
    );
  });
}

export function nodeNameIn(word: string): string {
  const name = word.replace(/^(no|nodes?)\//i, '');
  // In capitals, NODE is a placeholder.
  if (/^([Nn]o|[Nn]odes?)$/.test(word))
    throw new InputError(
      `kubectl would look for a node that is named ${quote(word)}. Remove this word, or write <node>.`,
    );
  if (/^$|[/,=:\s]|\[\d/.test(name.replace(/<[^<>]+>/g, 'x')))
    throw new InputError(
      `${quote(word)} is not the name of one node. Put spaces between names, and -l before a label.`,
    );
  return name;
}
