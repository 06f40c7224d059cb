// Notes with other headings than ours: what `--heading` and `--section` do to one, and which of them to suggest.
import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { firstNames, safeLine, shorten } from "../base/text";
import { nameKey, readHeading } from "./heading";
import { firstShown, scanNote, type Heading, type Line, type Scan } from "./scan";
import { firstLine, outlineOf } from "./sections";
import { decodeNote, quoted } from "./validate";
import { entryFor, vocabularyOf, type SectionRules, type Vocabulary } from "./vocabulary";

const MAX_LISTED = 20;
const MAX_CANDIDATES = 2000;
const MAX_TEXT_BYTES = 120;
/** `#Next`, a bold start, or a few words and a colon; then what follows on the line. */
const LIKE_A_HEADING =
  /^(?:#{1,6}\s?([^#\s].{0,80})$|\*\*([^*]{1,60})\*\*(?:[:：]|(?<=[:：]\*\*)|$)|([^\s\d*>|+-][^:：.`]{0,30})[:：](?!\S))\s*(.*)/s;
/** The level of a line that only looks like a heading: deeper than any real one. */
const NO_LEVEL = 7;
/** `<next_action>`, but not HTML, nor a tag around the whole note. */
const SECTION_TAG =
  /^<(?!details|summary|t(?:able|head|body)|code|span|strong|blockquote|hand.?o)([a-z][\w-]{3,40})>\s*(.*)/i;
const GENERIC_TITLE =
  /^(?:\b(?:session|project|agent|hand.?off|hand.?over|notes?|readme|summary|document|md)\b|[ -@_–—])*$/i;
/** Where a known name may end in a longer heading: `Next steps for the API`. `Purpose of this file` is no Objective. */
const QUALIFIER =
  /(?:,| (?:of|for|in|on|at|after|before|when|if|to|and|this|de|del|do|du|für|pour|para|per))(?= )(?!.*\b(?:document|file|hand.?off|note)\b)/g;
/**
 * Headings too loose to take unasked, and good enough for a command that the user reads first; the surest first.
 * Each is read from the heading's start, since a word alone misleads: `Context window used`, `Next.js setup`.
 */
const CUES: Readonly<Record<string, readonly RegExp[]>> = {
  objective: [
    /^(?:user|users|business|product|sprint|original|end|final|task|high.level) (?:goal|objective|request|intent)s?$/,
    /^what (?:this|the)(?: \w+)? (?:is|does)(?: for| about)?$|^(?:project|task) (?:overview|summary)$|^why$/,
  ],
  currentstate: [
    /^where (?:we|i|things|it|this|everything|the (?:work|project)) (?:are|am|is|stands?|left off|stopped)(?! \w+ed\b)/,
    /^(?:implementation|work|session|overall|task|latest) (?:status|state|progress)$|^(?:status|progress) (?:summary|overview|update|report)$/,
    /^what(?:s| was| is| has been| we| i|ve| weve| ive)(?: already| just)? (?:done|did|completed|accomplished|built|implemented|shipped)\b/,
    /^(?:done|completed|accomplished|shipped|what changed)(?: today| so far| (?:in )?this session)?$/,
  ],
  nextaction: [
    /^(?:\w+ )?next (?:\w+ ){0,2}(?:steps?|actions?|tasks?|priorit(?:y|ies)|moves?|work|order|milestones?)\b|下一步|接下来/,
    /^tomorrow|^(?:what to do|do (?:this|these)) (?:right )?(?:now|next|first)|^(?:where to )?(?:resume|pick up)(?: here| from| point|$)/,
    /^(?:to.?do list|still to.?do|left to do|remaining|pending)$|^(?:open|outstanding|unfinished) (?:work|tasks)|^whats? (?:is )?(?:still )?(?:left|remaining|needs to)/,
    /^next \w|(?<!(?:not|how|what) )\bto do$|\bnot (?:done|finished) yet$|^(?:suggested|recommended|build) order/,
    /(?:[/&+]|\band) ?(?:next|to.?dos?)$|\bfollow.?ups?$|\bfor the next (?:session|agent)|\b(?:unfinished|incomplete) \w+$|^resume and /,
  ],
};
/** A heading about another time, or about what not to do. */
const NOT_NOW =
  /^(?:previous|prior|old|earlier|former|superseded|completed next|no|not|non)\b|\((?:done|completed|old|superseded)\)/i;

export type Amendments = Record<"headings" | "sections", { name: string; text: string }[]>;

export interface Suggestion extends Amendments {
  /** One line that names the note's headings. */
  listing: string;
  /** It has none of the required sections. */
  lacksAll: boolean;
}

/** Sections go at the end, so that the lines which a refusal or a warning names are still the file's. */
export function amendNote(input: Uint8Array | string | undefined, { headings, sections }: Amendments): string {
  let note = input === undefined ? "" : decodeNote(input);
  for (const { name, text } of sections)
    note = `${note && `${withFenceClosed(note)}\n`}${decodeNote(`# ${name}\n\n${text}`)}`;
  for (const { name, text } of headings) note = withHeadingTaken(note, name, text);
  return note;
}

/** An open fence would swallow the heading that follows. */
function withFenceClosed(note: string): string {
  const { openFence } = scanNote(`${note}\n#\n`);
  return openFence ? `${note}${openFence.marker}\n` : note;
}

/** Every outermost pair of tags becomes a heading, or a section that one of them starts would run on over the rest. */
function withTagsAsHeadings(note: string): string {
  const closed = new Set(note.match(/<\/[\w-]{4,41}>/g));
  let closer = "";
  const rewrite = ({ kind, raw }: Line): string => {
    if (kind === "code") return raw;
    const [, tag = "", content] = (closer === "" && SECTION_TAG.exec(raw)) || [];
    if (closed.has(`</${tag}>`)) {
      closer = `</${tag}>`;
      raw = `# ${tag.replace(/[_-]/g, " ")}${content && `: ${content}`}\n`;
    }
    const inner = raw.replace(closer, "");
    if (inner !== raw) closer = "";
    return inner;
  };
  return closed.size === 0 ? note : scanNote(note).lines.map(rewrite).join("");
}

/** A note's headings, the shallowest first, and then the lines that only look like one, as `**Next:** go on` does. */
function findCandidates({ lines, headings }: Scan): Heading[] {
  const labels = lines.slice(0, MAX_CANDIDATES).flatMap(({ kind, raw }, line) => {
    const [, hashed, bold, plain, content] = (kind === "text" && LIKE_A_HEADING.exec(raw.trimEnd())) || [];
    const label = (hashed ?? bold ?? plain)?.replace(/[:：]$/, "");
    const parent = label ? headings.slice(0, line + 1).findLast((heading) => heading.line <= line) : undefined;
    if (!label || parent?.line === line) return [];
    return { line, level: NO_LEVEL, text: content ? `${label}: ${content}` : label, parent };
  });
  return [...headings.toSorted((left, right) => left.level - right.level).slice(0, MAX_CANDIDATES), ...labels];
}

function listHeadings(candidates: readonly Heading[]): string {
  const texts = new Set(candidates.flatMap(({ level, text }) => (level === NO_LEVEL ? [] : quoted(text))));
  return texts.size === 0 ? "the note has no headings" : `its headings: ${firstNames([...texts], MAX_LISTED)}`;
}

function withHeadingTaken(note: string, name: string, wanted: string, mayBeTag = true): string {
  const scan = scanNote(note);
  const headings = findCandidates(scan);
  const key = nameKey(wanted.trim().replace(/^#{1,6}\s|^<(.*)>$/, "$1"));
  const nameIn = (text: string): string | undefined => readHeading(text).findLast((one) => one.key === key)?.name;
  const exact = headings.filter(({ text }) => text === wanted);
  const named = exact.length > 0 ? exact : headings.filter(({ text }) => nameIn(text) !== undefined);
  if (named.length === 0 && mayBeTag) return withHeadingTaken(withTagsAsHeadings(note), name, wanted, false);
  if (named.length === 0) {
    throw new Failure("usage", `the note has no heading ${quoted(wanted)}`, {
      causes: [listHeadings(headings)],
      hint: "name one of its headings, or add the section with --section",
    });
  }
  const raws = scan.lines.map(({ raw }) => raw);
  for (const { line, level, text } of named.filter(({ level }) => level === named[0]?.level)) {
    // What follows a colon is content, and stays so.
    const content = /^[:：].*/.exec(text.slice((nameIn(text) ?? text).length))?.[0] ?? "";
    const own = text.slice(0, text.length - content.length);
    // The parenthesis of `1) Tomorrow` would close ours.
    const opening = "(".repeat(Math.max(0, own.split(/[)）]/).length - own.split(/[(（]/).length));
    const taken = (nameKey(own) === nameKey(name) ? name : `${name} (${opening}${own})`) + content;
    raws[line] = level === NO_LEVEL ? `## ${taken}\n` : (raws[line] ?? "").replace(text, () => taken);
  }
  return raws.join("");
}

/**
 * Amendments with which a note that lacks sections is accepted. There are none for a form that was left
 * unfilled: it needs its writer's words. `file` is the name that the note came under.
 */
export function suggestAmendments(note: string, rules: SectionRules, file?: string): Suggestion | undefined {
  const vocabulary = vocabularyOf(rules);
  const outline = outlineOf(scanNote(note), vocabulary);
  const taken = new Set(outline.sections.map(({ heading }) => heading.line));
  const tagged = withTagsAsHeadings(note);
  const candidates = findCandidates(tagged === note ? outline : scanNote(tagged));
  const own = candidates.filter(({ line }) => !taken.has(line));
  const isUnfilled = outline.sections.some(({ name }) => outline.missing.includes(name));
  if (isUnfilled && own.every(({ level }) => level === NO_LEVEL)) return undefined;

  const [first, second] = candidates;
  const isTitle = first?.line === firstShown(outline) && first.level < (second?.level ?? 0) && first === own[0];
  const title = isTitle && outline.headings[0]?.line === first.line ? first : undefined;
  const free = new Set(own.filter((heading) => heading !== title).slice(0, 200));
  const guesses = outline.missing.flatMap((name) => {
    // A `Status` inside some other section is that section's. What is next matters wherever it stands.
    const fits = ({ parent }: Heading): boolean =>
      !parent || parent === title || taken.has(parent.line) || nameKey(name) === "nextaction";
    const heading = bestFor(name, [...free].filter(fits), vocabulary);
    return heading && free.delete(heading) ? [{ name, text: flagText(heading) }] : [];
  });

  const prose = candidates.length === 0 ? firstLine(note) : "";
  const untitled = file ? `Continue the work in ${file}` : prose;
  const subject = title && !GENERIC_TITLE.test(title.text) ? title.text : untitled;
  // At the start of a line, `branch: main` would be refused as a computed field.
  const objective = shorten(safeLine(subject), MAX_TEXT_BYTES).replace(/^[a-z_]+:/, "- $&");
  const missingWith = (headings: Amendments["headings"]): string[] =>
    outlineOf(scanNote(amendNote(note, { headings, sections: [] })), vocabulary).missing;
  // A heading may turn out to be empty, or may have been all that filled the section above it.
  const unfilled = guesses.length > 0 ? missingWith(guesses) : outline.missing;
  const headings = guesses.filter(({ name }) => !unfilled.includes(name));
  const sections = (headings.length === guesses.length ? unfilled : missingWith(headings)).map((name) => ({
    name,
    text: nameKey(name) === "objective" && firstLine(objective) ? objective : "TBD",
  }));
  return { headings, sections, listing: listHeadings(candidates), lacksAll: taken.size === 0 };
}

/** The heading that most surely means the section, if any does. */
function bestFor(section: string, headings: readonly Heading[], vocabulary: Vocabulary): Heading | undefined {
  const calls = (text: string): boolean => vocabulary.claimsOf(text)[0]?.section === section;
  const tests: ((bare: string) => unknown)[] = [
    (bare) => bare !== "" && nearest(nameKey(bare), [nameKey(section)]),
    calls,
    (bare) => [...bare.matchAll(QUALIFIER)].some(({ index }) => calls(bare.slice(0, index))),
    ...(entryFor(CUES, section) ?? []).map((cue) => (bare: string) => cue.test(bare)),
  ];
  const readable = headings.flatMap((heading) => {
    const text = flagText(heading);
    const names = readHeading(text).map(({ bare }) => bare.replace(/["“”]/g, ""));
    return shorten(safeLine(text), MAX_TEXT_BYTES) !== text || NOT_NOW.test(names[0] ?? "") ? [] : { heading, names };
  });
  // A real heading that is only likely beats a label that is sure: `Status: draft` above `## Where we are`.
  const groups = [false, true].map((isLabel) => readable.filter((one) => (one.heading.level === NO_LEVEL) === isLabel));
  return groups.flatMap((group) => tests.flatMap((test) => group.filter(({ names }) => names.some(test))))[0]?.heading;
}

/** How `--heading` names it: a label goes without the text after its colon. */
function flagText({ text, level }: Heading): string {
  return level === NO_LEVEL || text.length > MAX_TEXT_BYTES ? (readHeading(text).at(-1)?.name ?? "") : text;
}
