import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { splitTaint, type Taint } from './taint.js';

/** As in a pod's spec. */
export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
  tolerationSeconds?: number;
}

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.key && toleration.key !== taint.key) return false;
  if (toleration.operator === 'Exists') return true;
  // Gt and Lt are alpha from 1.35, and an API server stores them only where its controllers honour them.
  if (toleration.operator === 'Gt' || toleration.operator === 'Lt') {
    const [value, limit] = [int64Of(taint.value), int64Of(toleration.value)];
    return value !== undefined && limit !== undefined && (toleration.operator === 'Gt' ? value > limit : value < limit);
  }
  return (toleration.value ?? '') === (taint.value ?? '');
}

/** Kubernetes compares only whole decimal numbers that fit in 64 bits, with no plus sign or leading zero. */
function int64Of(text = ''): bigint | undefined {
  const number = /^(0|-?[1-9]\d{0,18})$/.test(text) ? BigInt(text) : undefined;
  return number !== undefined && BigInt.asIntN(64, number) === number ? number : undefined;
}

/** Of several tolerations that match one taint, the controller uses the first. */
export function firstMatch(tolerations: readonly Toleration[], taint: Taint): Toleration | undefined {
  return tolerations.find((toleration) => tolerates(toleration, taint));
}

/** How long a running pod may stay under a taint: 0 for not at all, `Infinity` for ever. */
export function secondsUnder(tolerations: readonly Toleration[], taint: Taint): number {
  if (taint.effect !== 'NoExecute') return Infinity;
  const match = firstMatch(tolerations, taint);
  return match ? Math.max(0, match.tolerationSeconds ?? Infinity) : 0;
}

/** What is left of these seconds when a controller has multiplied them into 64 bits of nanoseconds. */
export function wrappedSeconds(seconds: number): number {
  return Number(BigInt.asIntN(64, BigInt(Math.round(seconds)) * 1_000_000_000n)) / 1e9;
}

/** The taints that keep the scheduler from placing such a pod. */
export function blockingTaints(tolerations: readonly Toleration[], taints: readonly Taint[]): Taint[] {
  return taints.filter((taint) => taint.effect !== 'PreferNoSchedule' && !firstMatch(tolerations, taint));
}

/** A pod cannot lose a toleration. One that it has gets the new seconds, and any other is added. */
export function withEdits(present: Toleration[], wanted: Toleration[]): Toleration[] {
  const subjectOf = ({ key, operator, value, effect }: Toleration) =>
    [key, operator === 'Exists', value, effect].join('\n');
  const kept = present.map((old) => {
    const edit = wanted.find((toleration) => subjectOf(toleration) === subjectOf(old));
    return edit && edit.tolerationSeconds !== old.tolerationSeconds
      ? { ...old, tolerationSeconds: edit.tolerationSeconds }
      : old;
  });
  return [...kept, ...wanted.filter((toleration) => !present.some((old) => subjectOf(old) === subjectOf(toleration)))];
}

/** The narrowest toleration of a taint. */
export function tolerationOf({ key, value, effect }: Taint): Toleration {
  return value ? { key, operator: 'Equal', value, effect } : { key, operator: 'Exists', effect };
}

/**
 * Reads `key[=value][:Effect][ for 8s]`. With no value it matches any value, with no effect any effect,
 * and the key `*` matches any key. It also takes what `kubectl describe` prints, such as `:NoExecute op=Exists`.
 */
export function parseToleration(text: string): Toleration {
  const plain = text
    .trim()
    .replace(/^(\S*?)(?:^| +)op=Exists(?= |$)/, (_, key: string) => (/^[^:]/.test(key) ? key : `*${key}`));
  const [subject = '', limit, ...more] = plain.split(' for ');
  const anyKey = /^\*(:|$)/.test(subject);
  const { key, value, effect } = splitTaint(anyKey ? subject.replace('*', 'any') : subject, text);
  const toleration: Toleration = {
    ...(!anyKey && { key }),
    ...(value === undefined ? { operator: 'Exists' } : { operator: 'Equal', value }),
    ...(effect && { effect }),
  };
  if (limit === undefined) return toleration;

  const quoted = JSON.stringify(text);
  if (effect !== 'NoExecute') throw new InputError(`${quoted} has a time limit, so its effect must be NoExecute.`);
  const length = [limit, ...more].join(' for ').trim();
  const seconds = parseDuration(length.replace(/^-/, '')) / 1000;
  if (!Number.isInteger(seconds)) throw new InputError(`${quoted}: Kubernetes counts tolerations in whole seconds.`);
  return { ...toleration, tolerationSeconds: length.startsWith('-') ? 0 - seconds : seconds };
}

export function formatToleration({ key, operator, value, effect, tolerationSeconds }: Toleration): string {
  const sign = { Gt: '>', Lt: '<' }[operator ?? ''] ?? '=';
  const subject = `${key || '*'}${operator === 'Exists' ? '' : `${sign}${value ?? ''}`}`;
  const limit = tolerationSeconds === undefined ? '' : ` for ${tolerationSeconds}s`;
  return `${subject}${effect ? `:${effect}` : ''}${limit}`;
}
