import { readDocuments } from '../manifest/documents.js';
import { listsNamed, valueAt } from '../manifest/json.js';
import { checkTolerations, storedToleration } from '../manifest/tolerations.js';
import { InputError } from '../support/input-error.js';
import { isEffect, type Effect, type Taint } from '../model/kubernetes/taint.js';
import { firstMatch, formatToleration, type Toleration } from '../model/kubernetes/toleration.js';
import { dueUnder } from './taint-impact.js';

/** No real key or value is this, so only a toleration of any key, or any value, matches it. */
const ANY = '*';

/** Every toleration at any depth of these files, once. Also those under such names as `pluginTolerations`. */
export function readRequired(files: readonly string[]): { required: Toleration[]; warnings: string[] } {
  const required = new Map<string, Toleration>();
  const warnings: string[][] = [];
  for (const file of files) {
    const found = readDocuments(file).flatMap((source) => {
      warnings.push(source.warnings);
      return listsNamed(source.value, (key) => /tolerations$/i.test(key)).flatMap((path) => {
        warnings.push(checkTolerations(source, path).map(({ text }) => text));
        return (valueAt(source.value, path) as object[]).map(storedToleration);
      });
    });
    if (found.length === 0) {
      throw new InputError(`${file}: there is no list of tolerations in it. Name the resource that sets them.`);
    }
    for (const toleration of found) required.set(formatToleration(toleration), toleration);
  }
  return { required: [...required.values()], warnings: warnings.flat() };
}

/** The taints that a toleration is meant for. */
export function taintsBehind({ key = ANY, operator, value, effect }: Toleration): Taint[] {
  const effects: Effect[] = isEffect(effect) ? [effect] : ['NoSchedule', 'NoExecute'];
  const justPast = String(Number(value) + (operator === 'Gt' ? 1 : -1));
  const matched = operator === 'Exists' ? ANY : operator === 'Gt' || operator === 'Lt' ? justPast : value;
  return effects.map((each) => ({ key, ...(matched && { value: matched }), effect: each }));
}

/** Whether these tolerate all that `wanted` does, for at least as long. */
export function covers(tolerations: readonly Toleration[], wanted: Toleration): boolean {
  const secondsUnder = (list: readonly Toleration[], taint: Taint) => dueUnder(list, [taint])?.seconds ?? Infinity;
  return taintsBehind(wanted).every(
    (taint) => firstMatch(tolerations, taint) && secondsUnder(tolerations, taint) >= secondsUnder([wanted], taint),
  );
}
