import { readFileSync } from "node:fs";
import { asFailure, withCauses } from "../base/failure";
import type { World } from "../base/world";
import { blankNote } from "../note/validate";
import { loadPolicy } from "../store/policy-file";
import { openWorkspace } from "../store/workspace";
import { discardDraft, editDraft, keptDraftRemark } from "../system/desktop";

/** Has the user write a note in their editor and gives it to `store`. If that throws, the draft is kept. */
export async function withEditedNote<T>(
  world: World,
  onTerminal: boolean,
  store: (note: Buffer) => Promise<T>,
): Promise<T> {
  const draft = editDraft(world, blankNote(await loadPolicy(openWorkspace(world).store)), onTerminal);
  let result: T;
  try {
    result = await store(readFileSync(draft));
  } catch (error) {
    throw withCauses(asFailure(error), [keptDraftRemark(draft)]);
  }
  discardDraft(draft);
  return result;
}
