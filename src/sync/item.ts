// What may travel as a record. Both ends check it: the sender to say so early, the receiver because it trusts nobody.
import { Failure } from "../base/failure";
import { byteLength, counted, firstLines, shorten } from "../base/text";
import { DELETED, isInsidePath, isObjectId, UNHASHED } from "../base/tree-state";
import { isBranchName } from "../git/checkout";
import type { LikelySecret } from "../secrets/likely";
import { MAX_RECORD_BYTES, parseRecord } from "../store/record";

export interface Item {
  /** The record's file name. */
  name: string;
  bytes: Buffer;
}

/** An item that was left out. */
export interface Skipped {
  name: string;
  why: string;
}

/** Leaves room under 255 for the prefix of a copy that `doctor` sets aside. */
const MAX_NAME_BYTES = 240;
// Hidden files, separators, what is not text, and names that git or Windows takes for something else.
const UNSAFE_NAME =
  /^$|^\.|[. ]$|[/\\:\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\ufffd]|^(?:git~1|con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/iu;

export const UNSAFE_NAME_FLAW = "not a safe file name";
export const TOO_LARGE_FLAW = `larger than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MiB`;

export function isSafeName(name: string): boolean {
  return !UNSAFE_NAME.test(name) && (name.length * 3 <= MAX_NAME_BYTES || byteLength(name) <= MAX_NAME_BYTES);
}

/** Why the item is not fit to store; undefined when it is. Never quotes the item, which may hold a secret. */
export function flawOf({ name, bytes }: Item): string | undefined {
  if (!isSafeName(name)) return UNSAFE_NAME_FLAW;
  if (bytes.length > MAX_RECORD_BYTES) return TOO_LARGE_FLAW;
  const parsed = parseRecord(bytes);
  if (parsed.kind !== "record") return parsed.why;
  if (bytes.includes(0)) return "it holds a NUL byte";
  const { branch, changed_files: files, changed_blobs: blobs = [] } = parsed.header;
  if (!isBranchName(branch)) return "its branch is not a branch name";
  if (!files.every(isInsidePath)) return "changed_files has a path outside the worktree";
  const isBlob = (blob: string): boolean => blob === DELETED || blob === UNHASHED || isObjectId(blob);
  return blobs.every(isBlob) ? undefined : "changed_blobs has an entry that is not a blob id";
}

export function skipped(name: string, why: string): Skipped {
  return { name: shorten(name, 300), why };
}

/** A record that may not leave. */
export interface HeldBack {
  id: string;
  /** Where the lines are counted. */
  path: string;
  /** The first few. */
  secrets: LikelySecret[];
}

const MAX_NAMED = 10;

/** Checks what is about to leave under one id. Each text comes with the name that a hit gives it. */
export async function findSecrets(id: string, texts: readonly [string, Buffer][]): Promise<HeldBack[]> {
  const { findOutgoingSecrets } = await import("../secrets/outgoing");
  const heldBack: HeldBack[] = [];
  for (const [path, bytes] of texts) {
    // Without its zero bytes, UTF-16 reads as text.
    const secrets = await findOutgoingSecrets(bytes.toString().replaceAll("\0", ""));
    if (secrets.length > 0) heldBack.push({ id, path, secrets: secrets.slice(0, MAX_NAMED) });
  }
  return heldBack;
}

export function describeHeldBack({ path, secrets }: HeldBack): string {
  return `held back ${path}: ${secrets.map(({ line, kind }) => `line ${line} (${kind})`).join(", ")}`;
}

export function secretsFailure(heldBack: readonly HeldBack[], outcome: string): Failure {
  return new Failure("secret_found", `a likely secret is in ${counted(heldBack.length, "record")}; ${outcome}`, {
    causes: firstLines(heldBack.map(describeHeldBack)),
    hint: "remove a record with `majordomus forget ID`, or let it go as it is with --allow-secrets",
  });
}

/** The gravest first; none when everything arrived. */
export function arrivalFailures(conflicts: readonly string[], skipped: readonly Skipped[]): Failure[] {
  const conflict = new Failure("record_conflict", `refused ${counted(conflicts.length, "record")}; ours is kept`, {
    causes: firstLines(conflicts.map((id) => `${id} is here already with other bytes`)),
    hint: "one of the two copies was changed: run `majordomus doctor` on both sides",
  });
  const bad = new Failure("bad_export", `skipped ${counted(skipped.length, "bad item")}`, {
    causes: firstLines(skipped.map(({ name, why }) => `skipped ${name}: ${why}`)),
    hint: "the others have arrived; run `majordomus doctor` where these came from",
  });
  return [conflict, bad].filter(({ causes }) => causes.length > 0);
}
