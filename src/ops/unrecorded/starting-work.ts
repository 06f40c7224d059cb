// How `continue --in` tells the start hook of the host that it starts which work is meant.
import { MINUTE } from "../../base/time";
import type { Environment, World } from "../../base/world";

/** The host keeps its environment, and a chat that is opened in it later is about something else. */
const LIFETIME = 5 * MINUTE;

export function withStartingWork(env: Environment, work: string | undefined, now: number): Environment {
  return { ...env, MAJORDOMUS_STARTING_WORK: work && `${now} ${work}` };
}

/** The ID of a record, or of unrecorded work. */
export function startingWork({ env, now }: World): string | undefined {
  const [, at, id] = /^(\d+) (\S+)$/.exec(env.MAJORDOMUS_STARTING_WORK ?? "") ?? [];
  return Math.abs(now() - Number(at)) < LIFETIME ? id : undefined;
}
