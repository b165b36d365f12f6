// Turns the nightly workflow's inputs into its jobs, printed as lines for $GITHUB_OUTPUT.

// The images of kind v0.33.0. A tag alone can be pushed again for a later kind, so each has its digest.
const NODE_IMAGES = new Map([
  ['1.37.0', 'a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5'],
  ['1.36.4', '099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed'],
  ['1.35.8', '07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0'],
  ['1.34.11', '44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d'],
]);
// Its embedded job goes without micromamba, so that the projects' own download hosts are tried every night.
const [NEWEST] = NODE_IMAGES.keys();
const VERSIONS = { kind: [...NODE_IMAGES.keys()], embedded: ['1.25.3', '1.29.4', '1.32.3', '1.34.3', NEWEST] };
const KIND_SHARDS = 2;

const words = (text = '') => text.split(/[\s,]+/).filter(Boolean);
const scenarios = words(process.env.SCENARIOS);
const versions = [...new Set(words(process.env.VERSION).map((version) => version.replace(/^v/, '')))];

const malformed = versions.find((version) => !/^\d+\.\d+\.\d+$/.test(version));
if (malformed) {
  console.error(`${JSON.stringify(malformed)} is not a Kubernetes version. Give all three numbers, as in 1.34.3.`);
  process.exit(2);
}

function jobsOf(cluster, kubernetes) {
  const digest = cluster === 'kind' && NODE_IMAGES.get(kubernetes);
  const image = digest ? `kindest/node:v${kubernetes}@sha256:${digest}` : '';
  const job = { cluster, kubernetes, image, micromamba: cluster === 'embedded' && kubernetes !== NEWEST };
  const name = `${cluster}-${kubernetes}`;
  if (cluster !== 'kind' || scenarios.length > 0) return [{ name, ...job, shard: '' }];
  return Array.from({ length: KIND_SHARDS }, (_, offset) => ({
    name: `${name}-shard-${offset + 1}`,
    ...job,
    shard: `${offset + 1}/${KIND_SHARDS}`,
  }));
}

const chosen = versions.length > 0 ? { [process.env.CLUSTER || 'kind']: versions } : VERSIONS;
const jobs = Object.entries(chosen).flatMap(([cluster, list]) => list.flatMap((version) => jobsOf(cluster, version)));
const hunt = scenarios.length === 0 && versions.length === 0;

console.log(`jobs=${JSON.stringify(jobs)}`);
console.log(`scenarios=${scenarios.join(' ')}`);
console.log(`hunt=${hunt}`);
console.log(`runs=${jobs.length + Number(hunt)}`);
