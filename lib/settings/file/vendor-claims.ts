import type { JsonObject } from '../../input/json.js';
import { findIssue, KNOWN_ISSUES } from '../../model/known-issues.js';
import { subjectOf, type VendorClaims } from '../../model/claims.js';
import { parseFields, quote } from '../../input/parse-fields.js';
import { at, FieldError } from '../../input/field-error.js';
import { InputError } from '../../support/input-error.js';
import { nearest } from '../../support/suggest.js';
import { versionsOf } from '../versions.js';
import { ACCEPTANCE } from './schema.js';

const SUBJECTS = ['issue', 'scenario', 'workload'];

/** Reads `accept` and `backported`. Throws a `FieldError`. */
export function claimsOf(written: { accept?: JsonObject[]; backported?: string[] }): VendorClaims {
  const { backported } = written;
  backported?.forEach((issue, index) => at(['backported', index], () => checkIssue(issue)));
  const subjects = new Set<string>();
  const accept = written.accept?.map((entry, index) =>
    at(['accept', index], () => {
      const fields = parseFields(ACCEPTANCE, entry, 'an acceptance');
      const acceptance = { ...fields, reason: String(fields.reason) };
      const { issue, scenario, kubernetes } = acceptance;
      const [field, other] = SUBJECTS.filter((key) => key in fields);
      if (!field || other)
        throw new FieldError([], 'an acceptance is of one thing. Give it "issue", "scenario" or "workload".');
      const stray = scenario ? undefined : ['kubernetes', 'failure'].find((key) => key in fields);
      if (stray) throw new FieldError([stray], `"${stray}" goes with "scenario". Remove it.`, 'key');
      if (issue) at(['issue'], () => checkIssue(issue));
      at(['kubernetes'], () => kubernetes?.split(',').forEach(versionsOf));
      const subject = subjectOf(acceptance);
      if (backported?.includes(subject))
        throw new FieldError([field], `${subject} is also under "backported", which says that it is fixed. Keep one.`);
      if (subjects.has(subject)) throw new FieldError([field], `${subject} is accepted twice. Keep one.`);
      subjects.add(subject);
      return acceptance;
    }),
  );
  return { ...(accept && { accept }), ...(backported && { backported }) };
}

function checkIssue(typed: string): void {
  if (findIssue(typed)) return;
  // All ids begin alike, so only their ends can be near or far.
  const endOf = (id: string) => id.slice(-200).replace(/.*[#/]/s, '');
  const end = nearest(
    endOf(typed),
    KNOWN_ISSUES.map(({ id }) => endOf(id)),
  );
  const meant = KNOWN_ISSUES.find(({ id }) => endOf(id) === end);
  const fix = meant ? `Did you mean "${meant.id}"?` : 'docs/known-bugs.md lists them.';
  throw new InputError(`${quote(typed)} is not the id of a bug that evictest knows. ${fix}`);
}
