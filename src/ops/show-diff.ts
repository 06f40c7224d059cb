import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { unifiedHunks } from "../note/line-diff";
import { isClosing, type StoredRecord } from "../record/stored";
import type { Catalog } from "../store/catalog";
import { openRecord } from "../store/catalog";
import { serveRecord } from "../store/record-file";
import { describeRecord, type ShownHandover } from "./show";
import { gatherThreads } from "./threads/gather";
import { openWorkspace } from "./workspace";

export interface NoteDiff {
  /** What `previous` names. With `none`, `forgotten` and `absent` the whole note counts as added. */
  against: "note" | "closing" | "none" | "forgotten" | "absent";
  /** A unified diff; empty when the two notes are the same. */
  patch: string;
}

/** A record, and how its note differs from that of its `previous`. */
export function showDiff(world: World, reference: string): { handover: ShownHandover; diff: NoteDiff } {
  const gathered = gatherThreads(openWorkspace(world));
  const { handover } = describeRecord(gathered, reference);
  const previous = previousOf(gathered.catalog, handover.previous);
  const isHeld = typeof previous !== "string";
  const hunks = unifiedHunks(isHeld ? serveRecord(gathered.store, previous).note : "", handover.note);
  return {
    handover,
    diff: {
      against: isHeld ? (isClosing(previous) ? "closing" : "note") : previous,
      patch: hunks && `--- ${isHeld ? safeLine(previous.id) : "/dev/null"}\n+++ ${safeLine(handover.id)}\n${hunks}`,
    },
  };
}

function previousOf(catalog: Catalog, id: string | undefined): StoredRecord | "none" | "forgotten" | "absent" {
  if (id === undefined) return "none";
  if (catalog.forgotten.has(id)) return "forgotten";
  return (openRecord(catalog, `${id}.md`) ?? openRecord(catalog, id))?.record ?? "absent";
}
