import { firstNames } from "../base/text";
import type { World } from "../base/world";
import { findLikelySecrets } from "../secrets/likely";
import { suffixOfId } from "../store/record";

const MAX_NAMED = 5;

/** Names the line and the kind, never the value. */
export function warnOfSecrets(world: World, note: string, storedAs?: string): void {
  const hits = findLikelySecrets(note);
  if (hits.length === 0) return;
  const places = hits.map(({ line, kind }) => `line ${line} (${kind})`);
  const advice =
    storedAs === undefined
      ? "take it out before you store the note"
      : `it is stored all the same, and \`majordomus forget ${suffixOfId(storedAs)}\` removes it`;
  world.warn(`the note holds a likely secret on ${firstNames(places, MAX_NAMED)}; ${advice}`);
}

/** For text that is stored beside a note. */
export function warnOfSecretIn(world: World, what: string, text: string | undefined): void {
  const [hit] = text === undefined ? [] : findLikelySecrets(text);
  if (hit) world.warn(`${what} holds a likely secret (${hit.kind}), and is stored all the same`);
}
