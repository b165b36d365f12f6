export interface Piece {
  text: string;
  offset: number;
}

/** kubectl cuts a stream into documents before it parses any: at `---`, or between JSON objects, as jq prints them. */
export function* splitStream(text: string): Generator<Piece> {
  let from = 0;
  for (const [end, next] of /^\s*\{\s*"/.test(text) ? jsonGaps(text) : separators(text)) {
    yield piece(text, from, end);
    from = next;
  }
  yield piece(text, from, text.length);
}

function piece(text: string, from: number, to: number): Piece {
  // Files joined with cat keep their byte-order marks.
  const offset = text[from] === '\uFEFF' ? from + 1 : from;
  return { text: text.slice(offset, to), offset };
}

function* separators(text: string): Generator<[number, number]> {
  for (const { index, 0: line } of text.matchAll(/^\uFEFF?---[ \t]*(#.*)?(\r?\n|(?![^]))/gm)) {
    yield [index, index + line.length];
  }
}

function* jsonGaps(text: string): Generator<[number, number]> {
  const nextObject = /\s*(?=\{)/y;
  let [depth, quoted] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) {
      nextObject.lastIndex = at + 1;
      if (nextObject.test(text)) yield [at + 1, nextObject.lastIndex];
    }
  }
}
