import type { World } from "../base/world";
import { decodeNote } from "../note/decode";
import { suggestAmendments, type Suggestion } from "../note/suggest";
import { loadPolicy } from "../store/policy-file";
import { openWorkspace } from "./workspace";

export { amendNote, type Amendments } from "../note/amend";

/** For a note that was refused for want of sections. */
export async function suggestForNote(
  world: World,
  input: Uint8Array | string,
  file?: string,
): Promise<Suggestion | undefined> {
  return suggestAmendments(decodeNote(input), await loadPolicy(openWorkspace(world).store), file);
}
