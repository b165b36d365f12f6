import { type Labels, type LabelSelector, meets, requirementsOf } from '../../../model/kubernetes/selector.js';

/** For each key that the selector names, the values that it allows and some that it does not. `undefined` is no label. */
function choicesOf(selector: LabelSelector) {
  const requirements = requirementsOf(selector);
  return [...new Set(requirements.map(({ key }) => key))].map((key) => {
    const own = requirements.filter((requirement) => requirement.key === key);
    const named = own.flatMap(({ values = [] }) => values);
    let unnamed = 'other';
    while (named.includes(unnamed)) unnamed += 'x';
    const values = [undefined, ...new Set(named), unnamed];
    const allowed = values.filter((value) => own.every((one) => meets(labelsOf([[key, value]]), one)));
    return { key, allowed, refused: values.filter((value) => !allowed.includes(value)) };
  });
}

function labelsOf(pairs: readonly (readonly [string, string | undefined])[]): Labels {
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined)) as Labels;
}

type Choose = <T>(choices: readonly T[]) => T;

export function selectsAnyPod(selector: LabelSelector = {}): boolean {
  return choicesOf(selector).every(({ allowed }) => allowed.length > 0);
}

/** Labels that the selector selects. It must be one that can select a pod. */
export function labelsIn(selector: LabelSelector = {}, choose: Choose): Labels {
  return labelsOf(choicesOf(selector).map(({ key, allowed }) => [key, choose(allowed)]));
}

/** Labels that miss the selector by one key, if it has any. */
export function labelsBeside(selector: LabelSelector = {}, choose: Choose): Labels {
  const choices = choicesOf(selector);
  const missed = choices.length > 0 ? choose(choices) : undefined;
  return labelsOf(choices.map((one) => [one.key, choose(one === missed ? one.refused : one.allowed)]));
}
