import { Failure } from "../base/failure";
import type { ListedHandover } from "../base/results";
import type { World } from "../base/world";
import type { StoredRecord } from "../record/stored";
import { parseRecord } from "../record/read";
import { gitStateOf } from "../drift/git-state";
import { maskLikelySecrets } from "../secrets/likely";
import { openRecord, readCatalog, type Catalog } from "../store/catalog";
import { findRecordName } from "../store/find";
import { serveRecord } from "../store/record-file";
import { viewBranch } from "./branch-view";
import { openWorkspace, type Workspace } from "./workspace";

export interface ShownHandover extends ListedHandover {
  note: string;
}

export interface FoundRecord {
  workspace: Workspace;
  catalog: Catalog;
  record: StoredRecord;
}

export interface Shown {
  handover: ShownHandover;
  /** As stored, which need not be UTF-8 in a record that another tool wrote. */
  noteBytes: Buffer;
}

/** One record, whatever its branch and whoever wrote it. */
export function showHandover(world: World, reference: string): Shown {
  return describeRecord(findRecord(openWorkspace(world), reference));
}

/** The same for a model, which gets no likely secret, as in a briefing. */
export function showMaskedHandover(world: World, reference: string): ShownHandover {
  const { handover } = showHandover(world, reference);
  const command = handover.verify_command;
  return {
    ...handover,
    ...(command !== undefined && { verify_command: maskLikelySecrets(command) }),
    note: maskLikelySecrets(handover.note),
  };
}

export function describeRecord({ workspace, catalog, record }: FoundRecord): Shown {
  const { summary, note, bytes } = serveRecord(workspace.store, record);
  const isHere = viewBranch(workspace, undefined, catalog).lineage.kinship(record) !== "none";
  const state = isHere ? gitStateOf(workspace.checkout, record.header.head).kind : "different_context";
  const parsed = parseRecord(bytes);
  return {
    handover: { ...summary, git_state: state, note },
    noteBytes: bytes.subarray(parsed.kind === "record" ? parsed.noteStart : 0),
  };
}

export function findRecord(workspace: Workspace, reference: string): FoundRecord {
  const catalog = readCatalog(workspace.store);
  const record = openRecord(catalog, findRecordName(catalog, reference))?.record;
  if (record) return { workspace, catalog, record };
  throw new Failure("not_found", `${reference} names a file that is not a readable record`, {
    hint: "`majordomus doctor` says what is wrong with it",
  });
}
