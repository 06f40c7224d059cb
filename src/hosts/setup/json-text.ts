// Edits JSON with comments as text, so that all else stays byte for byte. The library's own editing reformats the
// neighbours of a change, and drops the comments beside a value that it removes.
import { createScanner, getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from "jsonc-parser";
import { isDeepStrictEqual } from "node:util";
import { parseJsonObject, type JsonObject } from "../../base/text";
import { UnfitFile } from "./entry";

export type JsonPath = readonly (string | number)[];

const endOf = (node: Node): number => node.offset + node.length;

/** Undefined where there is nothing at that path. */
export function valueAt(text: string, path: JsonPath): unknown {
  const node = nodeAt(text.trim() === "" ? "{}" : text, path);
  return node && JSON.parse(JSON.stringify(getNodeValue(node)));
}

/** Replaces a key's value where it differs, or adds the key and the objects that lead to it. */
export function setKey(text: string, path: JsonPath, value: unknown): string {
  const old = nodeAt(text, path);
  if (old && isDeepStrictEqual(valueAt(text, path), value)) return text;
  if (old) return text.slice(0, old.offset) + JSON.stringify(value) + text.slice(endOf(old));
  const [parentPath, key = ""] = [path.slice(0, -1), path.at(-1)];
  const parent = nodeAt(text, parentPath);
  if (!parent) return setKey(text, parentPath, { [key]: value });
  if (parent.type !== "object") throw new UnfitFile(`"${parentPath.join(".")}" is not an object`);
  return insertLast(text, parent, `${JSON.stringify(key)}: `, value);
}

export function appendItem(text: string, path: readonly string[], value: unknown): string {
  const list = nodeAt(text, path);
  if (!list) return setKey(text, path, [value]);
  if (list.type !== "array") throw new UnfitFile(`"${path.join(".")}" is not a list`);
  return insertLast(text, list, "", value);
}

/** Also removes each container that is left with nothing in it, not even a comment, but the outermost. */
export function removeAt(text: string, path: JsonPath): string {
  const value = nodeAt(text, path);
  const member = value?.parent?.type === "property" ? value.parent : value;
  if (!member?.parent) return text;
  const siblings = member.parent.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));
  // A line comment before it must keep its line end, unless another follows.
  const lead = text.slice(0, member.offset).trimEnd().length;
  const isAfterComment = /\/\/[^\n]*$/.test(text.slice(previous ? endOf(previous) : member.parent.offset, lead));
  const start = isAfterComment && !/^[ \t]*,?[ \t]*\r?\n/.test(text.slice(endOf(member))) ? member.offset : lead;
  const rest = text.slice(0, start) + text.slice(endOf(member));
  // A comma after the member has moved up by the member's length.
  const cut = comma !== undefined && comma >= start ? comma - (endOf(member) - start) : comma;
  const edited = cut === undefined ? rest : rest.slice(0, cut) + rest.slice(cut + 1);

  const container = nodeAt(edited, path.slice(0, -1));
  if (!container || edited.slice(container.offset + 1, endOf(container) - 1).trim() !== "") return edited;
  if (path.length > 1) return removeAt(edited, path.slice(0, -1));
  return edited.slice(0, container.offset + 1) + edited.slice(endOf(container) - 1);
}

/** The object to add to. Where a file held nothing, the space after the object says so, and removal puts that back. */
export function orEmpty(text: string | undefined, allowsTrailingComma = false): string {
  if (text === undefined) return "{}\n";
  if (text.trim() === "") return `{} ${text}`;
  parseRoot(text, allowsTrailingComma);
  return text.replace(/^\{\}(\r?\n)$/, "{}$1$1");
}

/** The file as `orEmpty` found it, when a removal has left only `rest`. Undefined is no file. */
export function unlessEmptied(before: string, after: string, rest: JsonObject): string | undefined {
  if (after === before || !isDeepStrictEqual(parseJsonObject(after), rest)) return after;
  const space = after.slice(after.lastIndexOf("}") + 1);
  if (/^\r?\n$/.test(space)) return undefined;
  return space.startsWith(" ") ? space.slice(1) : `{}${space.replace(/^\r?\n/, "")}`;
}

function parseRoot(text: string, allowTrailingComma = true): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\ufeff/, " "), errors, { allowTrailingComma });
  const [error] = errors;
  if (error) {
    const why = printParseErrorCode(error.error).replace(/(?<=.)[A-Z]/g, " $&");
    throw new UnfitFile(`line ${text.slice(0, error.offset).split("\n").length}: not JSON (${why.toLowerCase()})`);
  }
  if (root?.type !== "object") throw new UnfitFile("it is not a JSON object");
  return root;
}

function nodeAt(text: string, path: JsonPath): Node | undefined {
  let node: Node | undefined = parseRoot(text);
  for (const step of path) {
    if (typeof step === "number") node = node?.type === "array" ? node.children?.[step] : undefined;
    else if (node?.type !== "object") return undefined;
    // Of a repeated key, hosts read the last.
    else node = node.children?.findLast((property) => property.children?.[0]?.value === step)?.children?.[1];
  }
  return node;
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function insertLast(text: string, container: Node, label: string, value: unknown): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const indentAt = (offset: number): string =>
    /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
  const last = container.children?.at(-1);
  const close = endOf(container) - 1;
  // After any comment, so that it stays with what it is about.
  const at = text.slice(0, close).trimEnd().length;
  const spansLines = text.slice(container.offset, close).includes("\n");
  const outer = indentAt(container.offset);
  const inner = last && text.slice(container.offset, last.offset).includes("\n") ? indentAt(last.offset) : outer + step;
  const member =
    last && !spansLines
      ? ` ${label}${JSON.stringify(value)}`
      : `\n${label}${JSON.stringify(value, null, step)}`.replaceAll("\n", newline + inner);

  if (!last) return text.slice(0, at) + member + (spansLines ? text.slice(at) : newline + outer + text.slice(close));
  if (commaAfter(text, last) !== undefined) return `${text.slice(0, at)}${member},${text.slice(at)}`;
  return `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}${member}${text.slice(at)}`;
}
