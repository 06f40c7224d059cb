// Other people's records. They are taken to be read, and nothing is sent.
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { prepareSync, type AccessOptions, type SyncContext } from "./access";
import { configuredIdentity, identityOf, type Identity } from "./identity";
import { withRemote, type OpenRemote } from "./open-remote";
import { identitiesIn } from "./ref-names";
import type { Synced, SyncReport } from "./report";
import { syncIdentity } from "./sync";
import { nameTeammates, renameTeammate } from "./teammates";

export interface TeamSynced extends Pick<Synced, "remote" | "url" | "dry_run" | "received"> {
  /** Each as `--from` gives it. */
  teammates: Synced[];
}

const HOW_TO_FIND = "`majordomus handover --list` has their notes, and `majordomus continue ID` takes one over";

export function syncTeammate(world: World, options: AccessOptions, address: string): Promise<SyncReport> {
  const context = prepareSync(world, options, false);
  const { settings, remote, checkout, store } = context.access;
  const given = identityOf(address);
  if (given.who === configuredIdentity(settings)?.who) {
    throw new Failure("usage", `${given.name} is your own identity`, { hint: "run `majordomus sync` without --from" });
  }
  return withRemote(context.access, (open) => {
    const [teammate = given] = given.name === given.who ? nameTeammates(checkout.git, store, [given.who]) : [];
    if (identitiesIn(open.refs.keys()).includes(given.who)) return takeFrom(open, context, teammate);
    throw new Failure("not_found", `${remote.name} holds no records of ${given.name}`, {
      hint: "ask them to run `majordomus sync`, and for the identity that it prints",
    });
  });
}

export function syncTeam(world: World, options: AccessOptions): Promise<SyncReport<TeamSynced>> {
  const context = prepareSync(world, options, false);
  return withRemote(context.access, async (open) => {
    const { settings, remote, checkout, store, dryRun } = open;
    const own = configuredIdentity(settings)?.who;
    const others = identitiesIn(open.refs.keys()).filter((who) => who !== own);
    const reports: SyncReport[] = [];
    const failures: Failure[] = [];
    for (const teammate of nameTeammates(checkout.git, store, others)) {
      try {
        reports.push(await takeFrom(open, context, teammate));
      } catch (error) {
        // One person's bad ref must not keep the others' records out.
        if (!(error instanceof Failure)) throw error;
        failures.push(new Failure(error.code, `${teammate.name}: ${error.message}`, error));
      }
    }
    const teammates = reports.map(({ result }) => result);
    const received = teammates.flatMap((teammate) => teammate.received);
    return {
      result: { remote: remote.name, url: remote.location, dry_run: dryRun, received, teammates },
      remarks: [...(received.length > 0 && !dryRun ? [HOW_TO_FIND] : []), ...reports.flatMap(({ remarks }) => remarks)],
      failures: [...failures, ...reports.flatMap((report) => report.failures)],
    };
  });
}

function takeFrom(open: OpenRemote, { worktrees }: SyncContext, teammate: Identity): Promise<SyncReport> {
  if (!open.dryRun) renameTeammate(open.store, teammate);
  return syncIdentity(open, teammate, worktrees);
}
