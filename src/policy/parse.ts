import * as v from "valibot";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { load, type State, type YAMLException } from "js-yaml";
import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { objectAt, safeJson, safeLine, shorten } from "../base/text";
import { DEFAULT_POLICY, MAX_POLICY_BYTES, type Policy } from "./policy";

// Every heading of a note is held against these names, so their number and length have bounds.
const MAX_NAMES = 100;
const MAX_NAME_LENGTH = 200;
const MAX_WARNINGS = 10;

const isMapping = (value: unknown): boolean => Object.getPrototypeOf(value ?? 0) === Object.prototype;
const mapping = v.custom<Record<string, unknown>>(isMapping, "must be a mapping of keys to values");
const name = v.pipe(
  v.string("must be text; put it in quotes"),
  v.trim(),
  v.nonEmpty("must not be empty"),
  v.maxLength(MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters long`),
  v.regex(/^[^\0-\x1f\x7f-\x9f\u2028\u2029]*$/, "must be one line of text"),
);
const names = v.pipe(
  v.array(name, "must be a list of names, as in [Objective, Next Action]"),
  v.maxLength(MAX_NAMES, `must hold at most ${MAX_NAMES} names`),
);
const NO_MINUTES = "must be a number of minutes";
const minutes = v.pipe(v.number(NO_MINUTES), v.finite(NO_MINUTES), v.minValue(0, "must not be negative"));
// A Map, because `v.record` drops a section that is called `constructor`.
const aliases = v.pipe(
  mapping,
  v.transform((entries) => new Map(Object.entries(entries))),
  v.maxSize(MAX_NAMES, `must hold at most ${MAX_NAMES} names`),
  v.map(name, v.nullish(names)),
);
const version = v.union([v.number(), v.pipe(v.string(), v.trim(), v.decimal("must be a number"))], "must be a number");
const flag = v.nullish(v.boolean("must be true or false"));
const profiles = v.object({ default: v.nullish(name) });
const handover = v.object({
  required_sections: v.nullish(names),
  aliases: v.nullish(aliases),
  lasting_sections: v.nullish(names),
  remind_after_minutes: v.nullish(minutes),
  keep_code: flag,
  keep_prompts: flag,
  keep_last_message: flag,
});
const freshness = v.object({ fresh_minutes: v.nullish(minutes), stale_minutes: v.nullish(minutes) });
const session = v.object({ freshness: v.nullish(v.pipe(mapping, freshness)) });
const file = v.object({
  version: v.nullish(version),
  profiles: v.nullish(v.pipe(mapping, profiles)),
  handover: v.nullish(v.pipe(mapping, handover)),
  session: v.nullish(v.pipe(mapping, session)),
});

/** Our keys, under the path of the mapping that holds them. */
const KNOWN_KEYS: readonly { path: readonly string[]; keys: readonly string[] }[] = [
  { path: [], keys: Object.keys(file.entries) },
  { path: ["profiles"], keys: Object.keys(profiles.entries) },
  { path: ["handover"], keys: Object.keys(handover.entries) },
  { path: ["session"], keys: Object.keys(session.entries) },
  { path: ["session", "freshness"], keys: Object.keys(freshness.entries) },
];

function checkTypes(document: unknown): v.InferOutput<typeof file> {
  const result = v.safeParse(v.pipe(mapping, file), document ?? {}, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  const key = path.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${shownKey(String(key))}`)).join("");
  throw badPolicy(key === "" ? `the policy, from line 1, ${message}` : `${key.slice(1)} in the policy ${message}`);
}

/** A key may be a sentence, which must not read as ours. */
function shownKey(key: string): string {
  return /^\w{1,24}$/.test(key) ? key : safeJson(shorten(key, 60));
}

/** Warnings for keys that were probably meant as ours. Other unknown keys belong to the shell tool. */
function findNearMisses(document: unknown): string[] {
  return KNOWN_KEYS.flatMap(({ path, keys }) =>
    Object.keys(objectAt(path.reduce((parent, key) => objectAt(parent)[key], document))).flatMap((key) => {
      const spelling = nearest(key.toLowerCase().replaceAll("-", "_"), keys);
      // A key of ours may stand at the wrong depth. A single word could be anyone's.
      const home = key.includes("_") ? KNOWN_KEYS.find((known) => known.keys.includes(key)) : undefined;
      const meant = spelling === undefined ? home && [...home.path, key] : [...path, spelling];
      if (meant === undefined || keys.includes(key)) return [];
      return `the policy's key ${[...path, shownKey(key)].join(".")} is not known; did you mean ${meant.join(".")}?`;
    }),
  ).slice(0, MAX_WARNINGS);
}

export function parsePolicy(bytes: Uint8Array): { policy: Policy; warnings: string[] } {
  const document = readYaml(bytes);
  const { version, profiles, handover, session } = checkTypes(document);
  const warnings = findNearMisses(document);
  if (Number(version ?? 1) !== 1) warnings.push("the policy's version is not 1; reading it as version 1");

  const fresh = session?.freshness?.fresh_minutes;
  const staleMinutes = session?.freshness?.stale_minutes ?? DEFAULT_POLICY.staleMinutes;
  if ((fresh ?? 0) > staleMinutes) {
    warnings.push(`the policy's fresh_minutes is over its stale_minutes; using ${staleMinutes} for both`);
  }

  // An opt-out counts even where it is misplaced.
  const keeps = (key: "keep_prompts" | "keep_last_message" | "keep_code"): boolean =>
    handover?.[key] !== false && objectAt(document)[key] !== false;
  const policy: Policy = {
    defaultProfile: profiles?.default ?? DEFAULT_POLICY.defaultProfile,
    requiredSections: [...new Set(handover?.required_sections ?? DEFAULT_POLICY.requiredSections)],
    aliases: Object.fromEntries([...(handover?.aliases ?? [])].map(([name, aliases]) => [name, aliases ?? []])),
    lastingSections: handover?.lasting_sections ?? DEFAULT_POLICY.lastingSections,
    remindAfterMinutes: handover?.remind_after_minutes ?? DEFAULT_POLICY.remindAfterMinutes,
    keepPrompts: keeps("keep_prompts"),
    keepLastMessage: keeps("keep_last_message"),
    keepCode: keeps("keep_code"),
    freshMinutes: Math.min(fresh ?? DEFAULT_POLICY.freshMinutes, staleMinutes),
    staleMinutes,
  };
  return { policy, warnings };
}

const MAX_FACT_BYTES = 300;
const HINT = "correct .ai/repo/policy.yaml, or remove it to use the defaults";

function badPolicy(fact: string): Failure {
  return new Failure("bad_policy", shorten(safeLine(fact), MAX_FACT_BYTES), { hint: HINT });
}

const MAX_NESTING = 64;
/** An alias repeats a value for a few bytes, and merging it or using it as a key copies it. */
const MAX_EXPANDED_SIZE = 8 * MAX_POLICY_BYTES;
/** Copying a key of a mapping costs about as much as this many characters. */
const KEY_SIZE = 8;

/** The YAML document in a policy file, in bounded time and memory. */
function readYaml(bytes: Uint8Array): unknown {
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
