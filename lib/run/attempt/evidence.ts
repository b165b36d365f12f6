import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Cluster } from '../../cluster/cluster.js';
import type { Result } from '../../history/results.js';
import { type Node, nodePath, type Pod } from '../../kube/objects.js';
import type { Recorder } from '../../kube/recorder/recorder.js';
import { maskedMessage } from '../../support/masking.js';

const MOST_LOG_LINES = 60;
const MOST_OBJECTS = 200;
const NO_RETRIES = { patienceMs: 0 };

function withoutNotes(metadata: object): object {
  return { ...metadata, annotations: undefined, managedFields: undefined };
}

/** A user's manifest may carry a password in an argument, a variable or an annotation. None bears on an eviction. */
function withoutSecrets({ metadata, spec, status }: Pod): object {
  const containers = spec?.containers.map(({ name, image }) => ({ name, image }));
  const { nodeName, nodeSelector, affinity, tolerations, terminationGracePeriodSeconds } = spec ?? {};
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: withoutNotes(metadata),
    spec: { nodeName, nodeSelector, affinity, tolerations, terminationGracePeriodSeconds, containers },
    status: { phase: status?.phase, reason: status?.reason, conditions: status?.conditions },
  };
}

function essentials({ metadata, spec, status }: Node): object {
  const [conditions, nodeInfo] = [status?.conditions, status?.nodeInfo];
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: withoutNotes(metadata),
    spec,
    status: { conditions, nodeInfo },
  };
}

/** What an upstream bug report needs about a scenario that did not pass. The verdict stands even if none can be had. */
export async function gatherEvidence(
  cluster: Cluster,
  recorder: Pick<Recorder, 'readPods'>,
  namespaces: readonly string[],
  nodes: string[],
  folder: string,
  dump: string,
): Promise<Pick<Result, 'controllerLog' | 'dump'>> {
  const { api } = cluster;
  const saveObjects = async () => {
    const pods = await recorder.readPods(namespaces, NO_RETRIES);
    const found = await Promise.all(nodes.map((name) => api.get<Node>(nodePath(name), NO_RETRIES)));
    const items = [...found.map(essentials), ...pods.slice(0, MOST_OBJECTS).map(withoutSecrets)];
    await mkdir(dirname(join(folder, dump)), { recursive: true });
    await writeFile(join(folder, dump), `${JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2)}\n`);
    return dump;
  };
  const [log, saved] = await Promise.all(
    [cluster.controllerLog?.(), saveObjects()].map((work) => Promise.resolve(work).catch(() => undefined)),
  );
  return {
    controllerLog: log
      ?.split('\n')
      .filter((line) => line.match(/[\w-]+(?=\/)/g)?.some((word) => namespaces.includes(word)))
      .slice(-MOST_LOG_LINES)
      .map(maskedMessage),
    dump: saved,
  };
}
