// Tells what a note says from what only looks like it: markers, comments and placeholders.
import { literalKey, withoutComments, withoutInvisible } from "./heading";
import type { Line } from "./scan";

const AUTOLINK = /^<(?:[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*|[^\s<>@]+@[^\s<>@]+)>/;
const MARKERS = /\s*(?:>|(?:[-+*•]|\d{1,9}[.)]|\[[ xX]?\])(?=\s|$))/gy;
const FILLER =
  /^(?:tb[acd]|to ?do|fixme|wip|x{3,}|n\/a|placeholder|to be (?:determined|decided|done|written)|fill (?:this |me )?in)?$/i;

export function withoutMarkers(text: string): string {
  return text.replace(MARKERS, "").trim();
}

/** What a line shows after its markers; "" for a rule. */
export function shownText(written: string): string {
  const text = withoutMarkers(withoutInvisible(withoutComments(written)));
  return /[^-=*_\s]/.test(text) ? text : "";
}

/** The labels that have a definition, which makes `[label]` a link. */
export function linkLabels(lines: readonly Line[]): Set<string> {
  const definitions = lines.filter(({ kind, text }) => kind === "text" && text.includes("]:"));
  return new Set(definitions.map(({ text }) => literalKey(/^(\[[^[\]]{1,999}\]):/.exec(text)?.[1] ?? "")));
}

/** The first line of real content, without its markers; "" when there is none. */
export function firstContent(lines: readonly Line[], links: ReadonlySet<string>): string {
  let open = 0;
  // What an open `<` began is content after all, unless it closes at the end of a line.
  let first = "";
  for (const [index, { kind, raw, text }] of lines.entries()) {
    if (open > 0 && kind === "heading") break;
    // A `>` on a line of its own ends a placeholder, unless it is a blank line inside a quote.
    if (open > 0 && kind === "empty" && raw.trim() === ">" && !lines[index + 1]?.raw.startsWith(">")) open--;
    if (kind !== "text" && kind !== "code") continue;
    const shown = kind === "code" ? withoutInvisible(text).trim() : shownText(text);
    if (shown === "") continue;
    if (open === 0) {
      if (kind === "code") return text.trim();
      if (isBracketed(shown) && !(links.size > 0 && links.has(literalKey(shown.slice(0, 1002))))) continue;
      // Readers get a line's own characters: joiners shape emoji, and a comment in backticks is code.
      const written = withoutMarkers(text.includes("`") ? text : withoutComments(text));
      first = written[0] === shown[0] ? written : shown;
    }
    open = openAngles(shown, open);
    if (open < 0) return first;
  }
  return open > 0 ? first : "";
}

/** Whether a line is only `TBD`, or a label with a placeholder after it. Unlike a bare placeholder, this is accepted. */
export function saysNothing(shown: string): boolean {
  const plain = shown.slice(0, 300).replace(/[*_`]/g, "");
  const value = plain.replace(/^[^:<[{]{1,40}[:：](?=\s|$)/, "").trim();
  if (isBracketed(value)) return !/^\[[\d\s,.]+\]$/.test(value);
  return openAngles(value, 0) === 0 || FILLER.test(value.replace(/[().…?!-]/g, "").trim());
}

/** How many `<…>` are still open at the end of a line; -1 when it holds text outside them. */
function openAngles(text: string, open: number): number {
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    // A placeholder's own words may hold `a -> b` or `n < 3`.
    const isOperator = open > 0 && text[at + 1] === " " && at > 0 && " -=".includes(text.charAt(at - 1));
    if (character === "<" && !isOperator && (open > 0 || !AUTOLINK.test(text.slice(at)))) open++;
    else if (open === 0 && character.trim() !== "") return -1;
    else if (character === ">" && !isOperator) open--;
  }
  return open;
}

/** Whether `{{…}}` or one pair of brackets holds the whole text. `[[…]]` is a wiki link. */
function isBracketed(text: string): boolean {
  if (text.startsWith("{{")) return text.endsWith("}}") && text.indexOf("}}") >= text.length - 3;
  if (!text.startsWith("[") || (text.startsWith("[[") && text.endsWith("]]"))) return false;
  for (let at = 0, open = 0; at < text.length; at++) {
    if (text[at] === "[") open++;
    else if (text[at] === "]" && --open === 0) return at === text.length - 1;
  }
  return false;
}
