// Other programs quote what they were given: the API server in a refusal, a controller in its log, an operator in its
// output. evictest knows what it gave them, so it masks exactly those values. They are kept for the whole process,
// because a value that one scenario sent can appear in a log that all of them share.

const MASK = '[hidden]';
/** A longer line of a value is looked for in pieces, so that most of it is masked also where a program cuts it short. */
const PIECE = 200;
/** No piece is longer than this, however it is escaped. */
export const LONGEST_MASKED = 12 * PIECE;
const KEY_LENGTH = 4;
const NAME = /^[a-z\d][a-z\d.-]{0,30}$/;
const WORD = /^[A-Za-z][a-z]{0,15}$/;

/** Texts to look for, by their first letters. True for a secret, which is masked even inside a longer word. */
const wanted = new Map<string, Map<string, boolean>>();
const keyLengths = new Set<number>();
const shown = new Set(['default']);

/** As JSON and Go quote a text, once and inside another quoted text. */
function spellingsOf(text: string): string[] {
  const quoted = (one: string) => JSON.stringify(one).slice(1, -1);
  const forHtml = quoted(text).replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  return [text, quoted(text), quoted(quoted(text)), forHtml, quoted(forHtml)];
}

function add(value: string, isSecret: boolean, shortest: number): void {
  for (const line of value.split(/[\r\n]+/).map((one) => one.trim()))
    for (let at = 0; line.length >= shortest && at < line.length; at += PIECE)
      for (const text of spellingsOf(line.slice(0, at + PIECE).slice(-PIECE))) {
        const key = text.slice(0, KEY_LENGTH);
        const texts = wanted.get(key) ?? new Map<string, boolean>();
        wanted.set(key, texts.set(text, isSecret || (texts.get(text) ?? false)));
        keyLengths.add(key.length);
      }
}

/** A value of a user's object. One that is very short, or is also a name that reports show, cannot be told from other text. */
export function maskValue(value: string): void {
  add(value, false, 5);
}

/** A value that is known to be a secret, also as a URL or a header would carry it. */
export function maskSecret(value: string): void {
  add(value, true, 1);
  for (const encoded of [Buffer.from(value).toString('base64'), encodeURIComponent(value)]) add(encoded, true, 6);
}

/** A name or a label, which every report shows. */
export function neverMask(name: string): void {
  shown.add(name);
}

/** Whether the text that was found at `start` is the value, and not a part of a name or of a sentence. */
function isTheValue(text: string, start: number, found: string, isSecret: boolean): boolean {
  if (isSecret && found.length >= 6) return true;
  if (!isSecret && shown.has(found)) return false;
  if (!isSecret && !NAME.test(found) && !WORD.test(found)) return true;
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.charAt(start + found.length)];
  if ((/[a-z\d-]$/i.test(before) && !/\\[nt]/.test(before)) || /[a-z\d-]/i.test(after)) return false;
  return isSecret || !WORD.test(found) || /["'=:[]$/.test(before);
}

/** Another program's text, without the values that evictest has passed on. */
export function masked(text: string): string {
  let [result, end] = ['', 0];
  for (let at = 0; wanted.size > 0 && at < text.length; at++)
    for (const length of keyLengths)
      for (const [found, isSecret] of wanted.get(text.slice(at, at + length)) ?? []) {
        if (!text.startsWith(found, at) || !isTheValue(text, at, found, isSecret)) continue;
        if (at >= end) result += text.slice(end, at) + MASK;
        end = Math.max(end, at + found.length);
      }
  return result + text.slice(end);
}

const LONGEST_IN_BRACES = 200;

/** The same for a message of Kubernetes, which may print a whole object in braces, in any encoding. That is left out. */
export function maskedMessage(message: string): string {
  let [kept, from, depth, opened] = ['', 0, 0, 0];
  // A line of a log in JSON begins with a brace itself.
  for (const { 0: brace, index } of message.matchAll(/(?!^)[{}]/g)) {
    if (brace === '{' && depth++ === 0) opened = index;
    if (brace === '{' || depth === 0 || --depth > 0 || index - opened <= LONGEST_IN_BRACES) continue;
    [kept, from] = [`${kept}${message.slice(from, opened)}{…}`, index + 1];
  }
  return masked(kept + (depth > 0 ? `${message.slice(from, opened)}{…` : message.slice(from)));
}
