/** What leaves a run green for a time: a known bug, a scenario's failure, or a workload's problems in a rehearsal. */
export interface Acceptance {
  issue?: string;
  /** As in `shop/Deployment/web`. */
  workload?: string;
  /** The id of a scenario that shows a bug of the user's own. */
  scenario?: string;
  /** Only on these versions, as in `1.32..1.33`. */
  kubernetes?: string;
  /** Only the violations whose message has this text. */
  failure?: string;
  reason: string;
  /** Its last day, in UTC: `2027-03-01`. */
  until: string;
  /** That day had passed when the run, the judging or the merge began. */
  expired?: true;
}
