// A remote shows only the hash of an address, so a teammate's name is found by trying the addresses that we know.
import { existsSync } from "node:fs";
import { authorAddresses } from "../git/all-history";
import type { Git } from "../git/run";
import type { Store } from "../store/layout";
import { readRecordFolders, teammateFolder } from "../store/record-folders";
import { moveFile } from "../system/files";
import { identityOf, type Identity } from "./identity";

/** One whose address is not found goes by its hex digits. */
export function nameTeammates(git: Git, store: Store, whos: readonly string[]): Identity[] {
  const names = new Map<string, string>();
  const learn = (addresses: readonly string[]): void => {
    for (const { who, name } of addresses.map(identityOf)) if (name !== who) names.set(who, name);
  };
  learn(readRecordFolders(store).flatMap(({ teammate }) => teammate ?? []));
  if (whos.some((who) => !names.has(who))) learn(authorAddresses(git));
  return whos.map((who) => ({ who, name: names.get(who) ?? who }));
}

/** Records that were taken before their writer's address was known get that name too. */
export function renameTeammate(store: Store, { who, name }: Identity): void {
  const [unnamed, named] = [teammateFolder(store, who), teammateFolder(store, name)];
  if (existsSync(unnamed) && !existsSync(named)) moveFile(unnamed, named);
}
