// To YAML these are letters. A line that is indented with them becomes a key of its own, at the wrong level.
const SPACE = '[\\u00A0\\u2000-\\u200B\\u202F\\u205F\\u2060\\u3000\\uFEFF]';

export const ODD_SPACE = new RegExp(SPACE);
/** Where a plain space would have been syntax: before a value, after a dash or a key, or after a value of one word. */
export const ODD_SPACE_AS_SYNTAX = new RegExp(`^(?:-|[\\w./-]+:)?${SPACE}|^[^\\s\\u200B\\u2060]+${SPACE}+(?:#|$)`);

export function describeOddSpace(character: string): string {
  const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  const name = character === '\u00A0' ? 'a no-break space' : `a special or invisible space (U+${code})`;
  return `this is ${name}, as copied from a web page. Use plain spaces`;
}
