/** How the API server begins to quote a value that it refuses. */
const QUOTING = /(Invalid|Unsupported|Duplicate) value: /;
/** Before 1.23, its JSON parser quotes the text around a mistake. */
const PARSER_CONTEXT = /(, but found .)?, error found in #\d+ byte of .*/s;
/** The rule about the format of a custom resource's field. */
const QUOTED_AGAIN = /^(: \S+ in body must be of type [\w-]+): "(?:[^"\\]|\\.)*"/;
const TOKEN = /"(?:[^"\\]|\\.)*"|[^]/gy;

/**
 * A refusal of the API server, without the values that it quotes from the request. Any of them may be a secret, and
 * the message goes into the report. The names of the fields stay.
 */
export function withoutValues(message: string): string {
  let [kept, rest] = ['', message.replace(PARSER_CONTEXT, '')];
  for (let found; (found = QUOTING.exec(rest));) {
    const after = rest.slice(found.index + found[0].length);
    const value = leadingValue(after);
    kept += rest.slice(0, found.index + found[0].length - ': '.length);
    rest = after.slice(value.length).replace(QUOTED_AGAIN, '$1');
  }
  return kept + rest;
}

/** It is written as in JSON or as in Go, and ends where the message goes on. */
function leadingValue(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (depth === 0 && /^(: |, |\])/.test(text.slice(index, index + 2))) return text.slice(0, index);
    if (/^[{[(]$/.test(token)) depth += 1;
    if (/^[}\])]$/.test(token)) depth -= 1;
  }
  return text;
}
