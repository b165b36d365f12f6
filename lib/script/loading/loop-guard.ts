import { now } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import { blameScript } from '../runtime/stopping.js';

/** Short enough to leave time for the undo within 10 s of a signal. */
const LONGEST_LOOP_MS = 4000;
const GUARD = 'evictest.loopGuard';

/** When each loop first ran in this turn of the event loop. */
const startedAt = new Map<number, number>();

function guard(loop: number): void {
  if (startedAt.size === 0) setImmediate(() => startedAt.clear());
  const since = startedAt.get(loop);
  if (since === undefined) startedAt.set(loop, now());
  else if (now() - since > LONGEST_LOOP_MS) {
    const error = new InputError(
      `A loop ran for ${LONGEST_LOOP_MS / 1000} s without waiting, and nothing else can run meanwhile. Put "await t.wait('100ms')" in it.`,
    );
    // Told first, because the script may catch what is thrown.
    blameScript(error);
    throw error;
  }
}

interface Babel {
  template: { statement: { ast: (code: string) => object } };
  types: { blockStatement: (body: object[]) => object };
}

let loops = 0;

/** A Babel plugin that makes each loop of a script check its time. No timer or signal handler runs during a busy loop. */
export function guardLoops({ template, types }: Babel): object {
  Reflect.set(globalThis, Symbol.for(GUARD), guard);
  const Loop = ({ node }: { node: { body: object } }) => {
    const check = template.statement.ast(`globalThis[Symbol.for('${GUARD}')]?.(${(loops += 1)});`);
    node.body = types.blockStatement([check, node.body]);
  };
  return { visitor: { Loop } };
}
