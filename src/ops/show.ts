import type { ListedHandover } from "../base/results";
import type { World } from "../base/world";
import { gitStateOf } from "../drift/git-state";
import { noteOfRecord } from "../record/read";
import { maskLikelySecrets } from "../secrets/likely";
import { findEntry } from "./threads/find";
import { gatherThreads, isEntryOfBranch, serve, type Gathered } from "./threads/gather";
import { openWorkspace } from "./workspace";

export interface ShownHandover extends ListedHandover {
  note: string;
}

export interface Shown {
  handover: ShownHandover;
  /** As stored, which need not be UTF-8 in a record that another tool wrote. */
  noteBytes: Buffer;
}

/** One record, whatever its branch and whoever wrote it. */
export function showHandover(world: World, reference: string): Shown {
  return describeRecord(gatherThreads(openWorkspace(world)), reference);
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

export function describeRecord(gathered: Gathered, reference: string): Shown {
  const { checkout } = gathered;
  const { among, entry } = findEntry(gathered, reference);
  const { summary, note, bytes } = serve(among, entry);
  const state = isEntryOfBranch(among, entry, checkout.branch)
    ? gitStateOf(checkout, summary.head).kind
    : "different_context";
  return { handover: { ...summary, git_state: state, note }, noteBytes: noteOfRecord(bytes) ?? bytes };
}
