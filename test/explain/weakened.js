// Ways in which a user's audit log is worse than the whole one. Each takes the log's entries and gives files of entries.

const SKEW_MS = 2000;
const SHORTEST_FILE_MS = 2000;

function later(stamp, ms) {
  return new Date(Date.parse(stamp) + ms).toISOString().slice(0, -1) + stamp.slice(23);
}

export function shifted(entry, ms) {
  const { requestReceivedTimestamp, stageTimestamp } = entry;
  return {
    ...entry,
    requestReceivedTimestamp: later(requestReceivedTimestamp, ms),
    stageTimestamp: later(stageTimestamp, ms),
  };
}

export function withoutBodies(entries) {
  return entries.map((entry) => ({ ...entry, level: 'Metadata', requestObject: undefined, responseObject: undefined }));
}

function split(entries, isSecond, ms) {
  return {
    'master-0/audit.log': entries.filter((entry) => !isSecond(entry)),
    'master-1/audit.log': entries.filter(isSecond).map((entry) => shifted(entry, ms)),
  };
}

/** A client keeps its connection to one server. */
const byClient = ({ user }) => /^system:(kube-controller-manager|serviceaccount:)/.test(user.username);
const byRequest = ({ auditID }) => auditID.charCodeAt(0) % 2 === 0;
const only = (name, files) => ({ [name]: files[name] });

/** The share of the way through the writes of pods, as an index of all entries. */
function placeAt(entries, share) {
  const writes = entries.filter(({ objectRef, verb }) => objectRef?.resource === 'pods' && verb === 'create');
  const [first, last] = [
    entries.indexOf(writes[0]),
    entries.findLastIndex(({ objectRef, verb }) => objectRef?.resource === 'pods' && verb === 'delete'),
  ];
  return Math.round(first + share * (last - first));
}

/** A real file covers minutes. One that covers under a second cannot be told from a pause between two requests. */
function withoutFile(entries, from, to) {
  const timeOf = ({ stageTimestamp }) => Date.parse(stageTimestamp);
  const endsAt = timeOf(entries[from]) + SHORTEST_FILE_MS;
  return {
    'audit-2026-01-01T00-00-00.000.log': entries.slice(0, from),
    'audit.log': entries.slice(to).filter((entry) => timeOf(entry) > endsAt),
  };
}

export const WEAKENINGS = {
  'no bodies': (entries) => ({ 'audit.log': withoutBodies(entries) }),
  'the controller on a server 2 s ahead': (entries) => split(entries, byClient, SKEW_MS),
  'the controller on a server 2 s behind': (entries) => split(entries, byClient, -SKEW_MS),
  'requests shared by two servers 2 s apart': (entries) => split(entries, byRequest, SKEW_MS),
  "without the controller's server": (entries) => only('master-0/audit.log', split(entries, byClient, 0)),
  "with only the controller's server": (entries) => only('master-1/audit.log', split(entries, byClient, 0)),
  'with half of the requests': (entries) => only('master-0/audit.log', split(entries, byRequest, 0)),
  'without a rotated file': (entries) => withoutFile(entries, placeAt(entries, 0.3), placeAt(entries, 0.6)),
  'without its first fifth': (entries) => ({ 'audit.log': entries.slice(placeAt(entries, 0.2)) }),
  'without its first half': (entries) => ({ 'audit.log': entries.slice(placeAt(entries, 0.5)) }),
};
