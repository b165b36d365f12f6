const MARK = ' !evictest-empty';
const EMPTY_ITEM = /^ *(?:- +)*-(?=(?:[ \t]+#.*|[ \t]*)\r?\n(?:[ \t]*(?:#.*)?\r?\n)* *-\s)/gm;

/**
 * After a list item with nothing in it, as a template leaves for an unset value, js-yaml takes the next "-" into the
 * same list however far out it stands, and so could swallow a workload. An item with a tag is not empty to it, and
 * is still null. The tag goes at the end of a line, so no value moves.
 */
export function markEmptyItems(text: string): string {
  return text.replace(EMPTY_ITEM, `$&${MARK}`);
}

/** For what looked like an empty item, but was a line of a longer text. */
export function unmarked(text: string): string {
  return text.replaceAll(MARK, '');
}
