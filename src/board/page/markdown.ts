// A note becomes elements straight from the parser's tokens, so no HTML text is ever made from it.
import MarkdownIt, { type Token } from "markdown-it";
import { element } from "./data";

/** Beyond these the parser could hold up the page for seconds. */
const MAX_CHARACTERS = 200_000;
const MAX_QUOTED_LINES = 1000;
/** As in `__main__`, `2*3*4` and `src/*.ts or lib/*.ts`, where they are no emphasis. */
const MARKS_IN_NAME = /__\w+?__|(?<=[\w/\\])[*_]+(?=[a-z\d/\\]|\.\w)/iy;

// A note may nest 64 deep, and a list takes two levels. Past its limit the parser drops text without a word.
const parser = new MarkdownIt({ html: false, linkify: true, maxNesting: 200 });
// Notes are full of paths and code that nobody escaped, and these two rules would eat part of `C:\.ssh` or `&amp;`.
parser.disable(["escape", "entity"]).linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.inline.ruler.before("emphasis", "name", (state, isSilent) => {
  MARKS_IN_NAME.lastIndex = state.pos;
  const [marks = ""] = MARKS_IN_NAME.exec(state.src) ?? [];
  if (!isSilent) state.pending += marks;
  state.pos += marks.length;
  return marks !== "";
});

export function renderNote(note: string): HTMLElement {
  if (note.length > MAX_CHARACTERS || (note.match(/^[-+*\d.) \t]*>/gm)?.length ?? 0) > MAX_QUOTED_LINES)
    return element("div", "", element("p", "hint", "This note is too large to format."), element("pre", "", note));
  // The parser would take a note's own front matter for a rule and a heading.
  const [frontMatter = ""] = /^---\n\w[\w-]*:.*\n(?:.*\n)*?---\n/.exec(note) ?? [];
  const root = element("div", "", frontMatter ? element("pre", "", frontMatter) : []);
  append(root, parser.parse(note.slice(frontMatter.length), {}));
  // A list item or a quote takes its direction from its first paragraph, if that has none of its own.
  for (const block of root.querySelectorAll<HTMLElement>(":scope > :not(ul, ol, pre), li")) block.dir = "auto";
  return root;
}

/** One line, such as a label. Its links are only text, since a click on it has another meaning. */
export function renderLine(line: string): HTMLElement {
  const tokens = parser.parseInline(line, {})[0]?.children ?? [];
  return append(
    element("span"),
    tokens.filter(({ tag }) => tag !== "a"),
  );
}

function append(root: HTMLElement, tokens: readonly Token[]): HTMLElement {
  let parent = root;
  for (const token of tokens.filter(({ hidden }) => !hidden)) {
    // The space lets a phrase of the filter run from one block or line into the next.
    if ((token.block || token.tag === "br") && token.nesting >= 0 && parent.lastChild) parent.append(" ");
    if (token.nesting === 1) parent = parent.appendChild(elementOf(token));
    else if (token.nesting === -1) parent = parent.parentElement ?? root;
    else if (token.type === "inline") append(parent, token.children ?? []);
    else parent.append(token.tag ? elementOf(token) : token.content);
  }
  return root;
}

function elementOf(token: Token): HTMLElement {
  const { tag, content, block } = token;
  const address = String(token.attrGet("href") ?? token.attrGet("src"));
  if (tag === "img") return element("span", "hint", `[image not loaded: ${content} ${address}]`);
  if (tag === "ol") return Object.assign(element(tag), { start: Number(token.attrGet("start") ?? 1) });
  // The page's own headings are the first two levels.
  if (/^h\d/.test(tag)) return element(`h${Math.min(6, Number(tag[1]) + 2)}`);
  if (tag !== "a") return element(tag === "code" && block ? "pre" : tag, "", content || []);
  // Only a web address is a link, and only when the user follows it.
  if (!/^https?:\/\//i.test(address)) return Object.assign(element("u"), { title: address });
  return Object.assign(element(tag), { href: address, title: address, rel: "noopener noreferrer", target: "_blank" });
}
