import { judge } from '#lib/model/judge.js';

/** A judgement in a few words: `pass`, `fail early`, `known #107543` or `known stale-pod-watch`. */
export function outcomeOf(entries) {
  const { verdict, violations, knownIssue } = judge(entries);
  if (verdict === 'known') return `known ${knownIssue.replace(/^(kubernetes\/kubernetes|evictest\/)/, '')}`;
  return [verdict, ...violations.map(({ kind }) => kind)].join(' ');
}
