import type { V1Node, V1ObjectMeta } from '@kubernetes/client-node';
import { isObject, type JsonObject } from '../../input/json.js';
import { isBuiltInGroup } from '../../input/kinds.js';
import type { Facts } from '../../model/history/trial-entries.js';
import { formatTaint, isSetByNodeController } from '../../model/kubernetes/taint.js';
import { taintsOf } from '../objects.js';
import { digestOf } from './object-log.js';

/** A field with such a name tells how the run went, and a fault may change that by right. */
const OF_THE_PAST =
  /count|tries|retry|attempt|fail|error|restart|generation|revision|version|message|reason|duration|time|last|history|applied/i;
const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d|\b1\d{9}/;
const ADDRESS = /^(\d+\.){3}\d+$/;
/** A history keeps a value itself only if it is a status like `Running` or `3`. */
const PLAIN_STATUS = /^([A-Z][a-z]+){1,3}$|^(true|false|\d{1,4})$/;
const MOST_FIELDS = 400;

export type ReadObject = JsonObject & { metadata?: Partial<V1ObjectMeta> };

/** What can be compared of an object at the end of two runs. `stable` takes a run's own names out of a text. */
export function factsOf(
  { group, resource }: { group: string; resource: string },
  object: ReadObject,
  stable: (text: string) => string,
): Facts {
  const { metadata: { labels = {}, annotations = {}, finalizers = [], ownerReferences = [], ...metadata } = {} } =
    object;
  const isNode = group === '' && resource === 'nodes';
  const node = (isNode ? object : {}) as Partial<V1Node>;
  const marks = [
    ...(metadata.deletionTimestamp ? ['deleting'] : []),
    ...(node.spec?.unschedulable ? ['cordon'] : []),
    ...finalizers.map((name) => `finalizer ${name}`),
    ...taintsOf(node)
      .filter((taint) => !isSetByNodeController(taint))
      .map((taint) => `taint ${formatTaint(taint)}`),
    ...ownerReferences.map(({ kind }) => `owner of kind ${kind}`),
  ];
  // Kubernetes writes the status of its own kinds.
  const parts = Object.entries(isNode || (group === '' && resource === 'secrets') ? {} : object).filter(
    ([part]) => !['apiVersion', 'kind', 'metadata'].includes(part) && (part !== 'status' || !isBuiltInGroup(group)),
  );
  const values = [
    ...Object.entries(labels).map(([key, value]) => [`label ${key}`, value] as const),
    ...Object.entries(annotations).flatMap(([key, value]) =>
      OF_THE_PAST.test(key) ? [] : [[`annotation ${key}`, value] as const],
    ),
    ...parts.flatMap(([part, value]) => fieldsOf(part, value)).slice(0, MOST_FIELDS),
  ];
  const shown = (fact: string, value: string) => {
    if (TIME.test(value) || ADDRESS.test(value)) return 'any value';
    return fact.startsWith('status.') && PLAIN_STATUS.test(value) ? value : `#${digestOf(stable(value))}`;
  };
  const facts = [
    ...marks.map((mark) => [mark, 'yes'] as const),
    ...values.map(([fact, value]) => [fact, shown(fact, value)] as const),
  ];
  return Object.fromEntries(
    facts.flatMap(([fact, value]) => (fact.includes(' evictest/') ? [] : [[stable(fact), value]])),
  );
}

/** The order of a status's list may depend on the order of events, so its items go by their type or their name. */
function fieldsOf(path: string, value: unknown): (readonly [path: string, value: string])[] {
  const isStatus = path.startsWith('status');
  if (isObject(value))
    return Object.entries(value).flatMap(([key, inner]) =>
      isStatus && OF_THE_PAST.test(key) ? [] : fieldsOf(`${path}.${key}`, inner),
    );
  if (!Array.isArray(value)) return [[path, String(value)]];
  return value.flatMap((item: unknown, index) => {
    const key = isStatus ? isObject(item) && (item.type ?? item.name) : String(index);
    return typeof key === 'string' ? fieldsOf(`${path}[${key}]`, item) : [];
  });
}
