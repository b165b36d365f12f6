/** The node is no longer this run's: `cleanup` took it for dead, or someone removed the record. */
export class ReservationLost extends Error {
  override readonly name = 'ReservationLost';
}
