import { load, YAMLException, type State } from "js-yaml";
import { errorMessage } from "../base/errors";
import { Failure } from "../base/failure";
import { safeLine, shorten } from "../base/text";
import { MAX_POLICY_BYTES } from "./policy";

const MAX_FACT_BYTES = 300;

export function badPolicy(fact: string): Failure {
  return new Failure("bad_policy", shorten(safeLine(fact), MAX_FACT_BYTES), {
    hint: "correct .ai/repo/policy.yaml, or remove it to use the defaults",
  });
}

const MAX_NESTING = 64;
/** An alias repeats a value for a few bytes, and merging it or using it as a key copies it. */
const MAX_EXPANDED_SIZE = 8 * MAX_POLICY_BYTES;
/** Copying a key of a mapping costs about as much as this many characters. */
const KEY_SIZE = 8;

/** The YAML document in a policy file, in bounded time and memory. */
export function readYaml(bytes: Uint8Array): unknown {
  if (bytes.length > MAX_POLICY_BYTES) {
    throw badPolicy(`the policy is over the limit of 256 KiB (${MAX_POLICY_BYTES} bytes)`);
  }
  const text = decode(bytes);
  try {
    return load(text, { listener: limitingListener() });
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (!(error instanceof YAMLException)) throw badPolicy(`the policy is not valid YAML: ${errorMessage(error)}`);
    // A second document is the one fault that comes without a place.
    const line = (error.mark as YAMLException["mark"] | undefined)?.line ?? secondDocumentLine(text);
    throw badLine(line, `not valid YAML: ${error.reason}`);
  }
}

function decode(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  const bad = text.search(/[\0\ufffd]/);
  if (bad < 0) return text;
  throw badLine(lineAt(text, bad), "not valid text: save the file as UTF-8");
}

function limitingListener(): (event: "open" | "close", state: State) => void {
  let nesting = 0;
  let size = 0;
  return (event, state) => {
    nesting += event === "open" ? 1 : -1;
    if (nesting > MAX_NESTING) throw badLine(state.line, `nested deeper than the limit of ${MAX_NESTING}`);
    if (event === "close") size += sizeOf(state.result, 1);
    if (size > MAX_EXPANDED_SIZE) throw badLine(state.line, "too large once its YAML aliases are expanded");
  };
}

/** What it costs to merge a value or to make a key of it. Neither looks deeper than the items of one list. */
function sizeOf(value: unknown, listDepth: number): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 1;
  if (!Array.isArray(value)) return Object.keys(value).length * KEY_SIZE;
  return listDepth === 0 ? 1 : value.reduce((sum: number, item) => sum + 1 + sizeOf(item, 0), 0);
}

function secondDocumentLine(text: string): number {
  const firstKey = Math.max(0, text.search(/^[^\s#%-]/m));
  return lineAt(text, firstKey + Math.max(0, text.slice(firstKey).search(/^(?:---|\.\.\.)/m)));
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length - 1;
}

function badLine(lineFromZero: number, fact: string): Failure {
  return badPolicy(`line ${lineFromZero + 1} of the policy is ${fact}`);
}
