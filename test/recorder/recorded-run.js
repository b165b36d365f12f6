import { HistoryFile } from '#lib/history/history-file.js';
import { Api } from '#lib/kube/client/api.js';
import { Recorder } from '#lib/kube/recorder/recorder.js';
import { Recording } from '#lib/kube/recorder/recording.js';
import { HISTORY_FORMAT } from '#lib/model/history/entry.js';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, ROOT } from '../support/cli.js';

export const FIXTURES = join(ROOT, 'test/fixtures/watch-streams');
export const NODE = 'worker-1';

export function readLines(path) {
  return readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Which of the recorder's three collections a request is for, if any. */
export function resourceOf(url) {
  return /\/(nodes|pods|events)\?/.exec(url)?.[1];
}

/**
 * Records one node and the default namespace, in the same way from a real control plane and from a replay. With
 * `namespace`, the recorder watches only that one.
 */
export async function startRecording(kubeconfig, namespace) {
  const api = await Api.connect({ kubeconfig });
  const path = join(folderWith(), 'history.jsonl');
  const start = {
    type: 'start',
    format: HISTORY_FORMAT,
    id: 'recorded',
    title: 'a recorded run',
    mode: 'watch',
    cluster: 'existing',
    kubernetes: api.version,
    startedAt: new Date().toISOString(),
    lagBudgetMs: 2000,
    timeoutMs: 60_000,
    provokes: [],
    replay: 'npm run record:watches',
  };
  const [recording, recorder] = [new Recording(start, new HistoryFile(path)), new Recorder(api, namespace)];
  const shownToKubelet = [];
  recorder.onPod = (pod) => shownToKubelet.push(pod.metadata.name);
  await recorder.start(undefined, () => recorder.attach(recording, { namespaces: ['default'], nodes: [NODE] }));
  return {
    recorder,
    recording,
    path,
    shownToKubelet,
    entries: (type) => readLines(path).filter((entry) => entry.type === type),
    stop() {
      recorder.stop();
      recording.close();
      api.close();
    },
  };
}
