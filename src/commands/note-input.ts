import { Failure, withCauses } from "../base/failure";
import { safeLine, safeText, shellQuote, shorten } from "../base/text";
import type { World } from "../base/world";
import type { Amendments } from "../note/amend";
import { decodeNote, MAX_INPUT_BYTES, validateNote } from "../note/validate";
import { blankNote } from "../note/vocabulary";
import { warnOfSecretIn } from "../secrets/likely";
import { loadPolicy, policyOf } from "../store/policy-file";
import { openWorkspace, type Workspace } from "../store/workspace";
import { isTerminal, STDIN } from "../system/process";
import type { Flags, Invocation, Outcome } from "./command";
import { readInput } from "./input";

/** Gives `use` the note as the flags amend it. A refusal for want of sections gains the command that would store it. */
export async function withNote<T>(invocation: Invocation, use: (note: Buffer | string) => T | Promise<T>): Promise<T> {
  const { cwd, flags } = invocation;
  const file = flags.text("file") ?? (flags.has("section") ? undefined : "-");
  if (file && !flags.has("file") && isTerminal(STDIN)) {
    throw new Failure("usage", "no note was given", {
      hint: "pipe one in, name a file with --file FILE, or write one with --edit; --resolve prints the last one",
    });
  }
  const input = file === undefined ? undefined : readInput(cwd, file, MAX_INPUT_BYTES);
  const amendments = { headings: pairs(flags, "heading", "HEADING"), sections: pairs(flags, "section", "TEXT") };
  const isPlain = input && !flags.has("section") && !flags.has("heading");
  const note = isPlain ? input : (await import("../note/amend")).amendNote(input, amendments);
  try {
    return await use(note);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "missing_sections") throw error;
    throw withCauses(error, await offer(invocation, decodeNote(note), file));
  }
}

function pairs(flags: Flags, flag: string, form: string): Amendments["sections"] {
  return flags.list(flag).map((value) => {
    const [, name, text = ""] = /^(?:#+ )?([^=\r\n]*[^=\s])[ \t]*=([^]*)$/.exec(value.trimStart()) ?? [];
    if (name !== undefined) return { name, text };
    throw new Failure("usage", `--${flag} needs NAME=${form}, not "${shorten(value, 60)}"`, {
      hint: `put quotes around it: --${flag} "Next Action=…"`,
    });
  });
}

/** Lines that list a refused note's headings, and give the command that stores it. */
async function offer({ world, flags }: Invocation, note: string, file?: string): Promise<string[]> {
  const policy = loadPolicy(openWorkspace(world).store);
  const suggestion = (await import("../note/amend")).suggestAmendments(note, policy, file === "-" ? undefined : file);
  if (!suggestion) return [];
  const { headings, sections } = suggestion;
  const listing = suggestion.listing + (file === undefined ? "; with --section, stdin is read only by --file -" : "");
  const added = [
    ...headings.map(({ name, text }) => spelt("heading", `${name}=${text}`)),
    ...sections.map(({ name, text }) => spelt("section", `${name}=${text}`)),
  ];
  const names = new Set(["repo", "file", ...flags.names.filter((name) => name !== "dry-run" && name !== "json")]);
  const given = [...names].flatMap((name) =>
    (name === "file" && file ? [file] : flags.list(name)).map((value) => spelt(name, value)),
  );
  const piped = ["majordomus handover --file -", ...given].join(" ");
  if (file === undefined && suggestion.lacksAll && headings.length === 0)
    return [listing, "to add these to a note, pipe it into this:", piped];
  const command = ["majordomus handover", ...given, ...added].join(" ");
  const check = sections.some(({ text }) => text === "TBD") ? "with your words for TBD" : "if it reads right";
  // A line end in one of the user's own values cannot be shown on one line.
  if (safeLine(command) !== command) return [listing, `to store it, add these flags, ${check}:`, added.join(" ")];
  return [listing, `to store it, ${file === "-" ? "pipe it into" : "run"} this, ${check}:`, command];
}

function spelt(flag: string, value: string): string {
  return value === "" ? `--${flag}` : `--${flag}${value.startsWith("--") ? "=" : " "}${shellQuote(value)}`;
}

/** The note as it would be stored. */
export function validNote({ world, store }: Workspace, input: Uint8Array | string): string {
  const note = decodeNote(input);
  for (const warning of validateNote(note, loadPolicy(store))) world.warn(warning);
  return note;
}

export function noteTemplate(world: World): string {
  return blankNote(policyOf(openWorkspace(world)));
}

/** `handover --template`, and `handover --dry-run`, which refuses what a write would. */
export async function run(invocation: Invocation): Promise<Outcome> {
  const { world, flags } = invocation;
  if (flags.has("template")) {
    const template = noteTemplate(world);
    return { json: { template }, text: safeText(template) };
  }
  const note = await withNote(invocation, (input) => validNote(openWorkspace(world), input));
  warnOfSecretIn(world, "the note", note, "take it out before you store the note");
  return { json: { valid: true }, text: "The note is valid. Nothing was written.\n" };
}
