/** A request that changes nothing, with a line for the player and the status that the server would give. */
export class Refusal extends Error {
  constructor(message, status = 422) {
    super(message);
    this.status = status;
  }
}
