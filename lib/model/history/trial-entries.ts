import { z } from 'zod';
import { entry, number, text } from './fields.js';

// What the hunt around a file adds to the history of a clean run or of a trial.

/** What is true of one object, such as `cordon` or `status.phase`. A value that may be private is a digest. */
const FACTS = z.record(text, text);
export type Facts = z.infer<typeof FACTS>;

/** What the clean runs agree on. Its names are the same in every run, such as `nodes/node-1` and `pods/web-*`. */
const CLEAN_OUTCOME = z.object({
  /** How each object ended. A fact is null if the runs differ in it. */
  end: z.record(text, z.record(text, text.nullable())),
  /** The kinds of object that the program wrote. In a kind with `namesVary`, each run had objects of other names. */
  resources: z.array(z.object({ group: text, resource: text, namesVary: z.boolean() })),
  /** How often the program made each write, at the most. */
  writes: z.record(text, number),
  /** The writes that it goes on making when all is done. */
  periodic: z.array(text),
  /** The objects that it made and deleted again, each with the kind of step after which it deleted it. */
  temporary: z.record(text, text),
  /** The longest that it was silent before a write, as with a timer or a polling period. */
  reactionMs: number,
  /** For how long after the last step they were watched, at the least. */
  watchedMs: number,
  /** It deletes pods in answer to a step that undoes a trigger. */
  deletesAfterUndo: z.boolean(),
});
export type CleanOutcome = z.infer<typeof CLEAN_OUTCOME>;

/** In the first entry of a clean run or of a trial. */
export const TRIAL = z.object({
  /** The program under test. Without this, it is Kubernetes' eviction controllers. */
  operator: text.optional(),
  clean: CLEAN_OUTCOME.optional(),
  /** The history of one clean run, from the run's folder. */
  cleanHistory: text.optional(),
});
export type Trial = z.infer<typeof TRIAL>;

/** A fresh read of the nodes, and of the objects that the program has written. */
export const END_STATE = entry('end-state', {
  /** By their stable names. Left out if nothing has changed since the last read. */
  objects: z.record(text, FACTS).optional(),
});
export type EndStateEntry = z.infer<typeof END_STATE>;

/** The operator under test has exited, or did not get to work again. */
export const CRASH = entry('crash', {
  reason: text,
});
export type CrashEntry = z.infer<typeof CRASH>;
