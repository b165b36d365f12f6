import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, ROOT } from './cli.js';

export const EXAMPLE = join(ROOT, 'examples/operator');

const inFailover = (...edits) => ({ 'failover.mjs': edits });

/** Each bug is a list of edits to a file of the example: the text that is there, and what takes its place. */
export const TIMER_BUGS = {
  'untaint-ignored': inFailover(['nodeName)) cancelTimer(pod);', 'nodeName)) return;']),
  'old-start-kept': inFailover(
    ['const timers = new Map();', 'const [timers, starts] = [new Map(), new Map()];'],
    [
      'startTimer(pod, AFTER_MS);',
      `{
      if (!starts.has(keyOf(pod))) starts.set(keyOf(pod), Date.now());
      startTimer(pod, Math.max(0, starts.get(keyOf(pod)) + AFTER_MS - Date.now()));
    }`,
    ],
  ),
  // The timer outlives its pod. Its DELETE has no UID, and the timer is forgotten once that is done.
  'timer-by-name': inFailover(
    ['(pod) => pod.metadata.uid;', '(pod) => `${pod.metadata.namespace}/${pod.metadata.name}`;'],
    [', body: { preconditions: { uid } }', ''],
    ['deletionTimestamp) cancelTimer(pod);', 'deletionTimestamp) return;'],
    ["pods.on('delete', cancelTimer);", ''],
    [
      'setTimeout(() => evict(pod, timer), ms);',
      'setTimeout(() => evict(pod, timer).then(() => timers.get(keyOf(pod)) === timer && cancelTimer(pod)), ms);',
    ],
  ),
  'no-retry': inFailover(['startTimer(pod, RETRY_MS);', 'return;']),
  // It acts on changes, and not on what it lists at its start.
  'lost-on-restart': {
    'operator.mjs': [
      ['failOver(core, nodes, pods);', ''],
      ['stores.start()]);', 'stores.start()]);\nfailOver(core, nodes, pods);'],
    ],
  },
};

/** It asks the Eviction API until that lets the pod go, as `kubectl drain` does, and does not look at the taint again. */
export const DRAIN_LOOP = {
  'deploy.yaml': [['[pods], verbs: [list, watch, delete]', '[pods, pods/eviction], verbs: [list, watch, create]']],
  ...inFailover(
    ['AFTER_MS = 3000', 'AFTER_MS = 300'],
    [
      'deleteNamespacedPod({ namespace, name, body: { preconditions: { uid } } })',
      'createNamespacedPodEviction({ namespace, name, body: { metadata: { name }, deleteOptions: { preconditions: { uid } } } })',
    ],
    [
      '// The pod is gone,',
      'if (error.code === 429) return void setTimeout(() => evict(pod, timer), 5000);\n// The pod is gone,',
    ],
  ),
};

/** A copy of the example operator with these edits, by file. It throws if an edit no longer fits the example. */
export function operatorWith(editsByFile = {}) {
  const folder = folderWith();
  cpSync(EXAMPLE, folder, { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  for (const [file, edits] of Object.entries(editsByFile)) {
    let source = readFileSync(join(folder, file), 'utf8');
    for (const [old, replacement] of edits) {
      const parts = source.split(old);
      if (parts.length !== 2) throw new Error(`examples/operator/${file} has "${old}" ${parts.length - 1} times.`);
      source = parts.join(replacement);
    }
    writeFileSync(join(folder, file), source);
  }
  return folder;
}
