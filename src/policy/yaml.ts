import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { load, type State, type YAMLException } from "js-yaml";
import { Failure } from "../base/failure";
import { safeJson, safeLine, shorten } from "../base/text";
import { MAX_POLICY_BYTES } from "./policy";

const MAX_FACT_BYTES = 300;
const HINT = "correct .ai/repo/policy.yaml, or remove it to use the defaults";

export function badPolicy(fact: string): Failure {
  return new Failure("bad_policy", shorten(safeLine(fact), MAX_FACT_BYTES), { hint: HINT });
}

const MAX_NESTING = 64;
/** An alias repeats a value for a few bytes, and merging it or using it as a key copies it. */
const MAX_EXPANDED_SIZE = 8 * MAX_POLICY_BYTES;
/** Copying a key of a mapping costs about as much as this many characters. */
const KEY_SIZE = 8;

/** The YAML document in a policy file, in bounded time and memory. */
export function readYaml(bytes: Uint8Array): unknown {
  if (bytes.length > MAX_POLICY_BYTES) throw badPolicy("the policy is over the limit of 256 KiB");
  const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8").decode(bytes);
  const bad = text.split("\n").findIndex((line) => /[\0\ufffd]/.test(line));
  if (bad >= 0) throw badLine(bad, "not valid text: save the file as UTF-8");
  try {
    return load(text, { listener: limitingListener() });
  } catch (error) {
    if (error instanceof Failure) throw error;
    // The reason may repeat a tag or an alias of the file. That for a second document comes without a place.
    const { reason, message, mark } = error as Partial<YAMLException>;
    const fact = `not valid YAML: ${safeJson(shorten(reason ?? message ?? "", MAX_FACT_BYTES / 2))}`;
    throw mark ? badLine(mark.line, fact) : badPolicy(`the policy is ${fact}`);
  }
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

function badLine(lineFromZero: number, fact: string): Failure {
  return badPolicy(`line ${lineFromZero + 1} of the policy is ${fact}`);
}
