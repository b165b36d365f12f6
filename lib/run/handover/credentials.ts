import { isObject } from '../../manifest/json.js';

export const REMOVED = 'removed';

const SENSITIVE = String.raw`(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|private|secret)[-_]?key|key-data)`;
/** A field that holds a credential. One that only names a Secret, such as `secretName`, does not. */
const FIELD = new RegExp(`${SENSITIVE}$`, 'i');
const FLAG = new RegExp(`^--?[\\w-]*${SENSITIVE}$`, 'i');
const IN_TEXT: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g, REMOVED],
  [/(?<=:\/\/)[^\s/@]+(?=@)/g, REMOVED],
  [/(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g, REMOVED],
  // A taint such as "secret=true:NoSchedule" is no credential.
  [
    new RegExp(
      `(${SENSITIVE}["']?[ \\t]{0,9}[=:][ \\t]{0,9}["']?)(?![\\w.-]{0,63}:?(?:Prefer)?No(?:Execute|Schedule))[^\\s"']+`,
      'gi',
    ),
    `$1${REMOVED}`,
  ],
];
/** Only text in quotes is changed, and none that the script computes. So the copy is still a script. */
const IN_SCRIPT: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?!-----)[^'"`])*-----END [A-Z ]*PRIVATE KEY-----/g, REMOVED],
  [/(?<=:\/\/)[^\s/@'"`$]+(?=@)/g, REMOVED],
  [/(?<=['"`](?:Authorization: )?(?:Bearer|Basic) )[\w.~+/=-]{8,}/g, REMOVED],
  [new RegExp(`(?<=['"\` ]--?[\\w-]{0,63}${SENSITIVE}=)[^\\s'"\`$\\\\]+`, 'gi'), REMOVED],
  [
    new RegExp(
      `(${SENSITIVE}(?:["']?:| {1,9}=|["'], value:) {0,9})(['"\`])(?:(?!\\2|\\$\\{)[^\\\\\\n]|\\\\.)+\\2`,
      'gi',
    ),
    `$1$2${REMOVED}$2`,
  ],
];

/** A copy of a script, to be published. It loses the text that is named or shaped like a credential. */
export function scriptWithoutCredentials(source: string): string {
  return IN_SCRIPT.reduce((text, [found, put]) => text.replace(found, put), source);
}

/**
 * A copy of a manifest, a step file or the settings, to be published. It loses the values of Secrets and of
 * environment variables, and whatever else is named or shaped like a credential.
 */
export function withoutCredentials(value: unknown, field = ''): unknown {
  if (typeof value === 'string')
    return FIELD.test(field) ? REMOVED : IN_TEXT.reduce((text, [found, put]) => text.replace(found, put), value);
  if (Array.isArray(value))
    return value.map((item: unknown, index) => {
      if (isObject(item) && 'value' in item && (field === 'env' || FIELD.test(String(item.name))))
        return { ...item, value: REMOVED };
      const before: unknown = value[index - 1];
      return typeof before === 'string' && FLAG.test(before) ? REMOVED : withoutCredentials(item, field);
    });
  if (typeof value === 'number' && FIELD.test(field)) return REMOVED;
  // A schema only describes fields, and its rules would break.
  if (!isObject(value) || value.kind === 'CustomResourceDefinition') return value;
  const secretData = (data: unknown, put: string) =>
    isObject(data) ? Object.fromEntries(Object.keys(data).map((key) => [key, put])) : data;
  const entries = Object.entries(value).map(([key, inner]): [string, unknown] => {
    if (value.kind === 'Secret' && key === 'stringData') return [key, secretData(inner, standIn(value.type))];
    if (value.kind === 'Secret' && key === 'data') return [key, secretData(inner, btoa(standIn(value.type)))];
    // It repeats the whole object.
    if (key === 'kubectl.kubernetes.io/last-applied-configuration') return [key, '{}'];
    return [key, withoutCredentials(inner, key)];
  });
  return Object.fromEntries(entries);
}

/** The API server refuses a Secret for a registry unless it holds JSON. */
function standIn(type: unknown): string {
  return String(type).startsWith('kubernetes.io/docker') ? '{}' : REMOVED;
}
