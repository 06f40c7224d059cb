// A note becomes elements straight from the parser's tokens, so no HTML text is ever made from it.
import MarkdownIt, { type Token } from "markdown-it";
import { element, type Child } from "./data";

/** A note may nest 64 deep, and a list takes two levels. Past its limit the parser drops text without a word. */
const OPTIONS = { html: false, linkify: true, breaks: true, maxNesting: 200 };
/** Beyond these the parser could hold up the page for seconds. */
const MAX_CHARACTERS = 200_000;
const MAX_QUOTED_LINES = 1000;
const PLAIN_TAGS = /^(?:p|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|em|strong|s)$/;
const WEB_ADDRESS = /^https?:\/\//i;

// Notes are full of paths and code that nobody escaped, and these two rules would eat part of `C:\.ssh` or `&amp;`.
const parser = new MarkdownIt(OPTIONS).disable(["escape", "entity"]);
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

export function renderNote(note: string): HTMLElement {
  if (note.length > MAX_CHARACTERS || (note.match(/^[-+*\d.) \t]*>/gm)?.length ?? 0) > MAX_QUOTED_LINES) {
    return element("div", "", element("p", "hint", "This note is too large to format."), element("pre", "", note));
  }
  const root = element("div");
  // The parser would take a note's own front matter for a rule and a heading.
  const [frontMatter = ""] = /^---\n\w[\w-]*:.*\n(?:.*\n)*?---\n/.exec(note) ?? [];
  if (frontMatter !== "") root.append(element("pre", "", frontMatter));
  append(root, parser.parse(note.slice(frontMatter.length), {}));
  // A list item or a quote takes its direction from its first paragraph, if that has none of its own.
  for (const block of root.querySelectorAll<HTMLElement>(":scope > :not(ul, ol, pre), li")) block.dir = "auto";
  return root;
}

/** One line, such as a label. Its links are only text, since a click on it has another meaning. */
export function renderLine(line: string): Child[] {
  if (!/[*_`~[<]/.test(line)) return [line];
  const root = element("div");
  const tokens = parser.parseInline(line, {})[0]?.children ?? [];
  append(root, keepNames(tokens.filter(({ tag }) => tag !== "a")));
  return Array.from(root.childNodes);
}

export function plainLine(line: string): string {
  return element("div", "", ...renderLine(line)).textContent;
}

/** `pkg/__init__.py`, `__main__` and `src/*.ts or lib/*.ts` are names, and their marks are no emphasis. */
function keepNames(tokens: Token[]): Token[] {
  const opened: number[] = [];
  tokens.forEach((token, end) => {
    if (token.tag !== "em" && token.tag !== "strong") return;
    if (token.nesting === 1) return void opened.push(end);
    const start = opened.pop() ?? end;
    const textOf = (from: number, to: number): string =>
      tokens.slice(Math.max(0, from), to).reduce((text, { content }) => text + content, "");
    const isInName = /[\w/\\]$/.test(textOf(start - 2, start)) || /^(?:[\w/\\]|\.\w)/.test(textOf(end + 1, end + 3));
    if (!isInName && !(token.markup === "__" && end - start < 4 && /^\w+$/.test(textOf(start, end)))) return;
    for (const mark of [tokens[start], token])
      Object.assign(mark ?? {}, { type: "text", nesting: 0, content: token.markup });
  });
  return tokens;
}

function append(root: HTMLElement, tokens: readonly Token[]): void {
  const open = [root];
  for (const token of tokens) {
    const parent = open.at(-1) ?? root;
    if (token.hidden) continue;
    // The space lets a phrase of the filter run from one block into the next.
    if (token.block && token.nesting >= 0 && parent.lastChild) parent.append(" ");
    if (token.nesting === 1) open.push(parent.appendChild(container(token)));
    else if (token.nesting === -1) open.pop();
    else if (token.type === "inline") append(parent, keepNames(token.children ?? []));
    else parent.append(leaf(token));
  }
}

function container(token: Token): HTMLElement {
  if (token.type === "link_open") return link(String(token.attrGet("href") ?? ""));
  // The page's own headings are the first two levels.
  if (token.type === "heading_open") return element(`h${Math.min(6, Number(token.tag.slice(1)) + 2)}`);
  const made = element(PLAIN_TAGS.test(token.tag) ? token.tag : "span");
  if (made instanceof HTMLOListElement) made.start = Number(token.attrGet("start") ?? 1);
  return made;
}

/** Only a web address is a link, and only when the user follows it. */
function link(address: string): HTMLElement {
  if (!WEB_ADDRESS.test(address)) return Object.assign(element("span", "address"), { title: address });
  return Object.assign(element("a"), { href: address, title: address, rel: "noopener noreferrer", target: "_blank" });
}

function leaf(token: Token): Node | string {
  switch (token.type) {
    case "code_inline":
      return element("code", "", token.content);
    case "fence":
    case "code_block":
      return element("pre", "", token.content);
    case "softbreak":
    case "hardbreak":
      // The space lets a phrase of the filter run across the line's end.
      return element("span", "", " ", element("br"));
    case "hr":
      return element("hr");
    case "image":
      return element("span", "hint", `[image not loaded: ${token.content} ${String(token.attrGet("src") ?? "")}]`);
    default:
      return token.content;
  }
}
