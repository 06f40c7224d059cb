// Other people's records. They are taken to be read, and nothing is sent.
import { existsSync } from "node:fs";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { authorAddresses } from "../git/all-history";
import type { Git } from "../git/run";
import { readRecordFolders, teammateFolder } from "../store/vault";
import type { Store } from "../store/workspace";
import { moveFile } from "../system/files";
import { prepareSync, withRemote, type AccessOptions, type OpenRemote } from "./open-remote";
import { configuredIdentity, identitiesIn, identityOf, type Identity } from "./refs";
import type { Synced, SyncReport } from "./report";
import { syncIdentity } from "./sync";

export interface TeamSynced extends Pick<Synced, "remote" | "url" | "dry_run" | "received"> {
  /** Each as `--from` gives it. */
  teammates: Synced[];
}

const HOW_TO_FIND = "`majordomus handover --list` has their notes, and `majordomus continue ID` takes one over";

export function syncTeammate(world: World, options: AccessOptions, address: string): Promise<SyncReport> {
  const access = prepareSync(world, options, false);
  const { settings, remote, checkout, store } = access;
  const given = identityOf(address);
  if (given.who === configuredIdentity(settings)?.who) {
    throw new Failure("usage", `${given.name} is your own identity`, { hint: "run `majordomus sync` without --from" });
  }
  return withRemote(access, (open) => {
    const [teammate = given] = given.name === given.who ? nameTeammates(checkout.git, store, [given.who]) : [];
    if (identitiesIn(open.refs.keys()).includes(given.who)) return takeFrom(open, teammate);
    throw new Failure("not_found", `${remote.name} holds no records of ${given.name}`, {
      hint: "ask them to run `majordomus sync`, and for the identity that it prints",
    });
  });
}

export function syncTeam(world: World, options: AccessOptions): Promise<SyncReport<TeamSynced>> {
  const access = prepareSync(world, options, false);
  return withRemote(access, async (open) => {
    const { settings, remote, checkout, store, dryRun } = open;
    const own = configuredIdentity(settings)?.who;
    const others = identitiesIn(open.refs.keys()).filter((who) => who !== own);
    const reports: SyncReport[] = [];
    const failures: Failure[] = [];
    for (const teammate of nameTeammates(checkout.git, store, others)) {
      try {
        reports.push(await takeFrom(open, teammate));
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

function takeFrom(open: OpenRemote, teammate: Identity): Promise<SyncReport> {
  // Records that were taken before their writer's address was known get that name too.
  const [unnamed, named] = [teammateFolder(open.store, teammate.who), teammateFolder(open.store, teammate.name)];
  if (!open.dryRun && existsSync(unnamed) && !existsSync(named)) moveFile(unnamed, named);
  return syncIdentity(open, { identity: teammate, teammate });
}

/** A remote shows only an address's hash, so the addresses that we know are tried. Any other goes by its digits. */
function nameTeammates(git: Git, store: Store, whos: readonly string[]): Identity[] {
  const names = new Map<string, string>();
  const learn = (addresses: readonly string[]): void => {
    for (const { who, name } of addresses.map(identityOf)) if (name !== who) names.set(who, name);
  };
  learn(readRecordFolders(store).flatMap(({ teammate }) => teammate ?? []));
  if (whos.some((who) => !names.has(who))) learn(authorAddresses(git));
  return whos.map((who) => ({ who, name: names.get(who) ?? who }));
}
