import { textAt } from './objects.js';

const UNITS_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** The API server annotates a request that took over 500 ms with where the time went, as in `1m2.5s`. */
export function latencyIn(annotations: unknown, part: string): number {
  const text = textAt(annotations, `apiserver.latency.k8s.io/${part}`) ?? '';
  // Some releases write a huge negative total.
  if (text.startsWith('-')) return 0;
  const amounts = text.matchAll(/([\d.]+)([^\d.]+)/g);
  return [...amounts].reduce((sum, [, amount, unit = '']) => sum + (Number(amount) || 0) * (UNITS_MS[unit] ?? 0), 0);
}

/** The time that a request spent in admission webhooks, or waiting for its client to read the answer. */
export function timeOutsideServer(annotations: unknown): number {
  const parts = ['mutating-webhook', 'validating-webhook', 'response-write'];
  return parts.reduce((sum, part) => sum + latencyIn(annotations, part), 0);
}
