import { valueInEnvironment } from './environment.js';

/** The settings of a run, as flags. Plain Mocha gets them as EVICTEST_<FLAG>, or from the settings file. */
export const FLAGS = {
  suite: ['<name>', 'core, races, devices, nightly or scale; used when no scenario is named (default: core)'],
  cluster: ['<kind>', 'embedded, kind or existing (default: embedded; kind where it has no build)'],
  kubernetes: ['<versions>', '1.32.3, 1.32, a range such as 1.25..1.34, or several with commas (default: 1.34.3)'],
  kubeconfig: ['<file>', 'the existing cluster; $KUBECONFIG is never read'],
  context: ['<name>', "one of the kubeconfig's contexts"],
  node: ['<name>', 'a node that may be tainted; repeat it, or use commas'],
  nodeSelector: ['<selector>', 'the nodes that may be tainted, by label'],
  simulatedNodes: ['', 'register throwaway nodes instead of using real ones'],
  evictBystanders: ['', "use nodes even if that evicts other people's pods"],
  dryRun: ['', 'check everything, print the plan and change nothing'],
  nodeImage: ['<image>', "kind's node image (default: kindest/node of that version)"],
  workers: ['<n>', "how many workers kind creates (default: 2 to 8, by the machine's memory and inotify limits)"],
  image: ['<image>', "the image of every pod (default: the node's own pause image)"],
  binaries: ['<folder>', 'your own build of the control plane, for the embedded cluster'],
  mirror: ['<url>', "a mirror of the Kubernetes and etcd projects' downloads"],
  timeScale: ['<n>', "multiply a scenario's durations, as by 15 or 0.1; auto shortens a step file as far as is safe"],
  lagBudget: ['<duration>', 'how long after its deadline a pod may be evicted (default: 2s)'],
  timeout: ['<duration>', 'the longest that one scenario may take (default: 5m, times a time scale above 1)'],
  repeat: ['<n>', 'run each scenario this many times, and give a rate'],
  shard: ['<i/n>', 'run one of n parts of equal length'],
  strict: ['', 'known and skipped turn the run red'],
  keep: ['', "keep a kind cluster, or an embedded one's files"],
  manifests: ['<path>', 'for toleration-propagation: your own workloads, from a file or folder'],
  namespace: ['<name>', 'for toleration-propagation: your own workloads, from the cluster'],
  taint: ['<taint>', 'for toleration-propagation: the taints that they must tolerate'],
  copyInputs: ['', 'copy your scenarios, manifests and settings into the report as they are, with any secret in them'],
  out: ['<folder>', 'where reports go (default: $ARTIFACTS, $ARTIFACT_DIR, or a new folder in reports/)'],
} as const;

export type FlagName = keyof typeof FLAGS;

/** As typed. A flag that is given several times has several values. */
export type RawFlags = Partial<Record<FlagName, string | string[] | boolean>>;

export function spellingOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function flagsFromEnvironment(names = Object.keys(FLAGS)): RawFlags {
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = valueInEnvironment(name);
      return value ? [[name, value]] : [];
    }),
  );
}
