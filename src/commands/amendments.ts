// `--heading` and `--section`: read from a command line, and written into one.
import { Failure } from "../base/failure";
import { safeLine, shellQuote, shorten } from "../base/text";
import { amendNote, suggestAmendments, type Amendments } from "../note/amend";
import { decodeNote } from "../note/validate";
import { loadPolicy } from "../store/policy-file";
import { openWorkspace } from "../store/workspace";
import type { Flags, Invocation } from "./command";

export function amended(flags: Flags, input: Buffer | undefined): string {
  const pairs = (flag: string, form: string): Amendments["sections"] =>
    flags.list(flag).map((value) => {
      const [, name, text = ""] = /^(?:#+ )?([^=\r\n]*[^=\s])[ \t]*=([^]*)$/.exec(value.trimStart()) ?? [];
      if (name !== undefined) return { name, text };
      throw new Failure("usage", `--${flag} needs ${form}, not "${shorten(value, 60)}"`, {
        hint: `put quotes around it: --${flag} "Next Action=…"`,
      });
    });
  return amendNote(input, { headings: pairs("heading", "NAME=HEADING"), sections: pairs("section", "NAME=TEXT") });
}

/** Lines that list a refused note's headings, and give the command that stores it. */
export async function offer({ world, flags }: Invocation, note: Buffer | string): Promise<string[]> {
  const file = flags.text("file") ?? (flags.has("section") ? undefined : "-");
  const policy = await loadPolicy(openWorkspace(world).store);
  const suggestion = suggestAmendments(decodeNote(note), policy, file === "-" ? undefined : file);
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
