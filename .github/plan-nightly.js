// Turns the nightly workflow's inputs into its jobs, printed as lines for $GITHUB_OUTPUT.

// The images of kind v0.31.0. A tag alone can be pushed again for a later kind, so each has its digest.
const NODE_IMAGES = new Map([
  ['1.35.0', '452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f'],
  ['1.34.3', '08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48'],
  ['1.33.7', 'd26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040'],
  ['1.32.11', '5fc52d52a7b9574015299724bd68f183702956aa4a2116ae75a63cb574b35af8'],
]);
const VERSIONS = { kind: [...NODE_IMAGES.keys()], embedded: ['1.25.3', '1.29.4', '1.32.3', '1.34.3'] };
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
  const job = { cluster, kubernetes, image: digest ? `kindest/node:v${kubernetes}@sha256:${digest}` : '' };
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
