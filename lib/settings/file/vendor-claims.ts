import type { JsonObject } from '../../input/json.js';
import { findIssue, KNOWN_ISSUES } from '../../model/known-issues.js';
import type { VendorClaims } from '../../model/claims.js';
import { parseFields, quote } from '../../input/parse-fields.js';
import { at, FieldError } from '../../input/field-error.js';
import { InputError } from '../../support/input-error.js';
import { nearest } from '../../support/suggest.js';
import { ACCEPTANCE } from './schema.js';

/** Reads `accept` and `backported`. Throws a `FieldError`. */
export function claimsOf(written: { accept?: JsonObject[]; backported?: string[] }): VendorClaims {
  const { backported } = written;
  backported?.forEach((issue, index) => at(['backported', index], () => checkIssue(issue)));
  const accept = written.accept?.map((entry, index) =>
    at(['accept', index], () => {
      const { reason, until, ...about } = parseFields(ACCEPTANCE, entry, 'an acceptance');
      const [[field, subject] = [], other] = Object.entries(about);
      if (!field || other) throw new FieldError([], 'an acceptance is of one thing. Give it "issue" or "workload".');
      if (about.issue) at(['issue'], () => checkIssue(about.issue ?? ''));
      if (backported?.includes(about.issue ?? ''))
        throw new FieldError([field], `${subject} is also under "backported", which says that it is fixed. Keep one.`);
      if (written.accept?.slice(0, index).some((earlier) => earlier[field] === subject))
        throw new FieldError([field], `${subject} is accepted twice. Keep one.`);
      return { ...about, reason: String(reason), until };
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
