import { InputError } from '../../support/input-error.js';

export type Version = readonly [major: number, minor: number, patch: number];

const VERSION = /^v?(\d{1,3})\.(\d{1,3})\.(\d{1,4})(?:[-+][\w.+-]*)?$/;

/** Reads `1.34.3`, and vendors' spellings such as `v1.27.6+f67aeb3` and `v1.30.4-eks-a737599`. */
export function parseVersion(text: string): Version {
  const match = VERSION.exec(text.trim());
  if (!match) {
    throw new InputError(`${JSON.stringify(text)} is not a Kubernetes version. Give all three numbers, as in 1.34.3.`);
  }
  return [Number(match[1]), Number(match[2]), Number(match[3])];
}

export function isVersion(text: string): boolean {
  return VERSION.test(text.trim());
}

export function compareVersions(left: string, right: string): number {
  const [a, b] = [parseVersion(left), parseVersion(right)];
  return a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
}

export function atLeast(version: string, minimum: string): boolean {
  return compareVersions(version, minimum) >= 0;
}

/** Whether it is one of these, as in `1.25.3, 1.32..1.33`. A minor version stands for all its releases. */
export function isAmong(version: string, list: string): boolean {
  if (!isVersion(version)) return false;
  const own = parseVersion(version);
  const against = (end: string) =>
    (end.match(/\d+/g) ?? [])
      .slice(0, 3)
      .reduce((order, number, index) => order || (own[index] ?? 0) - Number(number), 0);
  return list.split(',').some((range) => {
    const [first = '', last = first] = range.split('..');
    return against(first) >= 0 && against(last) <= 0;
  });
}
