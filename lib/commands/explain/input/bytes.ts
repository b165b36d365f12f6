export type Bytes = AsyncIterable<Buffer>;

/** The same bytes, but a loop that stops early leaves the rest to be read. */
export function leftOpen(bytes: AsyncIterator<Buffer>): Bytes {
  return { [Symbol.asyncIterator]: () => ({ next: () => bytes.next() }) };
}

/** The first `size` bytes at least, if there are so many, and all the bytes from the start. */
export async function peek(bytes: Bytes, size: number): Promise<{ head: Buffer; whole: Bytes }> {
  const iterator = bytes[Symbol.asyncIterator]();
  let [head, failure]: [Buffer, Error?] = [Buffer.alloc(0)];
  try {
    for await (const chunk of leftOpen(iterator)) {
      head = Buffer.concat([head, chunk]);
      if (head.length >= size) break;
    }
  } catch (error) {
    if (head.length === 0) throw error;
    failure = error as Error;
  }
  async function* whole() {
    yield head;
    if (failure) throw failure;
    yield* leftOpen(iterator);
  }
  return { head, whole: whole() };
}

/** Ends the bytes of an archive, after all that could be unpacked. */
export class BrokenArchive extends Error {
  override readonly name = 'BrokenArchive';

  constructor(
    readonly file: string,
    message = 'this archive is cut short or damaged. What comes before the damage was read. Copy or download it again',
  ) {
    super(message);
  }
}
