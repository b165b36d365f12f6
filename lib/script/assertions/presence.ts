import type { JsonObject } from '../../input/json.js';
import { isA } from '../../input/kinds.js';
import { shownPartOf, wantedFieldsOf } from '../../input/matching.js';
import { checkFields } from '../../install/check-fields.js';
import { ignoring } from '../../kube/client/api-error.js';
import { NAMESPACES } from '../../kube/objects.js';
import { afterDelays } from '../../model/waits.js';
import { now } from '../../support/clock.js';
import { inSeconds, inWords, parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { currentPlace } from '../runtime/conclude.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { confirm, type TestObject } from '../verbs/objects/object.js';
import { hold, type State } from './hold.js';
import type { Subject } from './subject.js';
import { limitOf, reactedAt, readTiming, type Timing } from './timing.js';

export interface PresenceOptions extends Timing {
  /** The fields that it has. Others may be anything, and a list may have more items. */
  matching?: JsonObject;
  /** It comes true this long after the last write, or after `since`: not sooner, and at most a lag budget later. */
  after?: string;
}

/** Kubernetes stores a time in whole seconds, so a timer that counts from one may end this much sooner. */
const STORED_TIME_MS = 1000;

/** An expectation about an object, as the history answers it. */
interface Question {
  holdsAt: (time?: number) => boolean;
  /** What the object is now. */
  observed: () => string;
  /** The times from this one on at which the answer may have changed, as far back as the history can answer. */
  changesFrom: (time: number) => number[];
}

/** There is such an object, and it has these fields. One that is being deleted is still there. */
export function present(object: TestObject, given?: PresenceOptions | string): Promise<void> {
  return holdPresence('present', object, given);
}

/** There is no such object, or none that has these fields. */
export function absent(object: TestObject, given?: PresenceOptions | string): Promise<void> {
  return holdPresence('absent', object, given);
}

async function holdPresence(check: 'present' | 'absent', object: TestObject, given?: PresenceOptions | string) {
  const { runtime } = object;
  const { matching, after, since, ...timing } = readTiming(check, given, 'within', ['matching', 'after']);
  if (after !== undefined && (timing.within ?? timing.for) !== undefined)
    throw new InputError('"after" already says when. Remove "within" and "for".');
  const began = now();
  const question = await ask(object, check === 'present', matching);
  const subject: Subject = { runtime, type: 'selection', label: object.title, lives: () => [], wanted: () => null };
  const everyPod = { ...subject, lives: () => [...runtime.timeline.pods.values()] };
  const state: State = {
    check,
    expected: expectedOf(object, check, matching),
    objection: () => (question.holdsAt() ? undefined : question),
    confirmedAt: () => reactedAt(subject),
  };
  const times = () => (since ? question.changesFrom(since.from) : sinceLastWrite(object, question));
  const byNow = {
    ...state,
    limit: limitOf(everyPod, timing.within),
    // What has been true all along may only be waiting for an operator to change it.
    confirmedAt: () => (times().every((at) => question.holdsAt(at)) ? reactedAt(subject) : () => 0),
    ...(timing.for !== undefined && timing.within === undefined && staying(question, times())),
  };
  const holding = (one: State, { within, for: length }: Timing, from: number) =>
    hold(subject, one, { within, for: length }).finally(() => confirm(object, from, one.again));
  await holding(after === undefined ? byNow : timed(runtime, state, question, after, since), timing, began);
  await refuseMissingNamespace(object);

  const { namespace } = object.versions.at(-1) ?? {};
  if (namespace && !object.namespaces && !runtime.namespaces.includes(namespace))
    runtime.note(`${object.title} was taken to be the one in the namespace ${namespace}.`);

  const place = currentPlace.getStore();
  runtime.ending.expected({
    check: 'presence',
    subject: `${object.title} ${namespace ?? object.namespaces?.[0] ?? ''}`,
    holdAgain: async (_, again) => {
      const inTheEnd = { ...state, expected: `${state.expected} in the end`, again };
      if (timing.for === undefined) await currentPlace.run(place, () => holding(inTheEnd, {}, now()));
    },
  });
}

async function ask(object: TestObject, isWanted: boolean, matching?: JsonObject): Promise<Question> {
  const { runtime, type, name } = object;
  const { id, from } = await object.follow(matching);
  // A misspelt field would never match, so `absent` would always hold.
  if (matching) await checkFields(runtime.api, [{ metadata: { name }, ...matching, ...typeOf(type) }]);
  await confirm(object);
  const differences = (time?: number) => object.at(time)?.differences?.[id] ?? [];
  // A watch of metadata may show a new object a moment before the one that reads its fields.
  const isUnread = (time?: number) => !!matching && !!object.at(time) && !object.at(time)?.differences?.[id];
  const observed = () => {
    const { deleting, fields, namespace } = object.at() ?? {};
    const last = object.versions.at(-1);
    if (!object.at()) return last ? `it has been gone since ${inSeconds(last.at)}` : 'there is none';
    const said = differences().map((field) =>
      fields
        ? `${field} is ${fields[field] === undefined ? 'not set' : inText(fields[field])}`
        : `${field} is different`,
    );
    const where = runtime.unlessOwn(namespace).namespace;
    const there = `it is there${where ? ` in the namespace ${runtime.timeline.namespaces.written(where)}` : ''}${matching ? ', with those fields' : ''}`;
    return (
      said.join(', and ') || `${there}${deleting ? ', and a finalizer or its grace period holds up its deletion' : ''}`
    );
  };
  return {
    holdsAt: (time) => (!!object.at(time) && !isUnread(time) && differences(time).length === 0) === isWanted,
    observed,
    changesFrom(time) {
      const first = Math.max(time, from);
      return [first, ...object.versions.map(({ at }) => at).filter((at) => at > first)];
    },
  };
}

const typeOf = ({ apiVersion, kind }: TestObject['type']) => ({ apiVersion, kind });
const inText = (value: unknown) => JSON.stringify(value).slice(0, 300);

function expectedOf({ type }: TestObject, check: string, matching: JsonObject = {}): string {
  const fields = wantedFieldsOf(matching).map(({ name, value }) =>
    isA(type, 'Secret') ? `the given ${name}` : `${name} ${inText(shownPartOf(value, value))}`,
  );
  if (fields.length === 0) return check === 'present' ? 'to exist' : 'to be absent';
  return `${check === 'present' ? 'to exist with' : 'not to have'} ${fields.join(' and ')}`;
}

/** The times since the last write at which the answer may have changed. A write to the object itself begins them. */
function sinceLastWrite({ runtime: { lastWrite }, kind, name }: TestObject, question: Question): number[] {
  if (!lastWrite) return [];
  const { action, moment } = lastWrite;
  return question.changesFrom(moment.from).slice(Number('object' in action && action.object === `${kind}/${name}`));
}

/** With `for` alone, what was true at the last write has to stay true. It may have ended before that step was over. */
function staying({ holdsAt, observed }: Question, times: number[]): Partial<State> {
  const endedAt = holdsAt(times[0]) ? times.find((at) => !holdsAt(at)) : undefined;
  if (endedAt === undefined) return { immediate: holdsAt() };
  const objection = { observed: () => (holdsAt() ? `it had not been so at ${inSeconds(endedAt)}` : observed()) };
  return { immediate: true, objection: () => objection };
}

function timed(runtime: ScenarioRuntime, state: State, question: Question, after: string, since?: Moment): State {
  const { timeline, lastWrite } = runtime;
  const written = since ?? lastWrite?.moment;
  if (!written) throw new InputError('"after" counts from the last change, and nothing has changed anything yet.');
  // Nobody can know of a silent node before Kubernetes has found it so.
  const node =
    !since && lastWrite?.action.verb === 'set-health' ? timeline.nodes.get(lastWrite.action.node) : undefined;
  const silentAt = node?.foundSilentAt.find((at) => at > written.from);
  const cause = silentAt === undefined ? written : { from: silentAt, to: silentAt };
  const afterMs = parseDuration(after);
  const [earliest, limit] = [
    cause.from + Math.max(1, afterMs - STORED_TIME_MS),
    () => afterDelays(timeline, cause.to, afterMs + runtime.budgetMs),
  ];
  const objection = () => {
    const times = question.changesFrom(written.from);
    const at = times.find((time) => question.holdsAt(time));
    if (at === undefined) return question;
    if (at >= earliest && at === times[0])
      throw new InputError(
        'it was so already at the first look, so "after" cannot be checked. Expect it right after its cause.',
      );
    const when = at <= cause.from ? 'already before that' : `${inWords(at - cause.from)} after that`;
    return at >= earliest && at <= limit() ? undefined : { final: true, observed: () => `it was so ${when}` };
  };
  const what = silentAt === undefined ? 'the change' : 'the node was found silent';
  const expected = `${state.expected} ${inWords(afterMs)} after ${what} at ${inSeconds(cause.from)}`;
  return { check: state.check, expected, objection, limit };
}

/** In a misspelt namespace, every object would be absent. */
async function refuseMissingNamespace({ runtime, namespaces: [namespace] = [], versions }: TestObject): Promise<void> {
  if (namespace === undefined || versions.length > 0) return;
  if (await runtime.api.get(`${NAMESPACES}/${namespace}`, { signal: runtime.signal }).catch(ignoring(404))) return;
  throw new InputError(`there is no namespace ${namespace}, so nothing was checked. Correct its name.`);
}
