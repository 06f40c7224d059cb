import * as v from "valibot";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { load, type LoadOptions, type YAMLException } from "js-yaml";
import { nearest } from "../base/nearest";
import { objectAt, safeJson, shorten, type JsonObject } from "../base/text";
import { badPolicy, DEFAULT_POLICY, MAX_POLICY_BYTES, type Policy } from "./policy";

// Every heading of a note is held against these names, so their number and length have bounds.
const MAX_NAMES = 100;
const NO_NAME = "must be one line of text, of 1 to 200 characters";
const NO_NAMES = `must be a list of at most ${MAX_NAMES} names, as in [Objective, Next Action]`;
const NO_MINUTES = "must be a number of minutes, 0 or more";

const isMapping = (value: unknown): boolean => Object.getPrototypeOf(value ?? 0) === Object.prototype;
const mapping = v.custom<JsonObject>(isMapping, "must be a mapping of keys to values");
const name = v.pipe(v.string(NO_NAME), v.trim(), v.regex(/^[^\0-\x1f\x7f-\x9f\u2028\u2029]{1,200}$/, NO_NAME));
const names = v.pipe(v.array(name, NO_NAMES), v.maxLength(MAX_NAMES, NO_NAMES));
const minutes = v.pipe(v.number(NO_MINUTES), v.finite(NO_MINUTES), v.minValue(0, NO_MINUTES));
const version = v.union([v.number(), v.pipe(v.string(), v.trim(), v.decimal("must be a number"))], "must be a number");
// A Map, because `v.record` drops a section that is called `constructor`.
const aliases = v.pipe(
  mapping,
  v.transform((entries) => new Map(Object.entries(entries))),
  v.maxSize(MAX_NAMES, `must hold at most ${MAX_NAMES} names`),
  v.map(name, v.nullish(names, [])),
);

export function parsePolicy(bytes: Uint8Array): { policy: Policy; warnings: string[] } {
  const document = checked(readYaml(bytes), "from line 1 on, it", mapping) ?? {};
  const known = new Set<string>();
  const read = <T>(path: string, schema: v.GenericSchema<unknown, T>): T | undefined => {
    known.add(path);
    const [parent, key] = splitPath(path);
    return checked((parent === "" ? document : read(parent, mapping))?.[key], path, schema);
  };
  // An opt-out counts even where it is misplaced.
  const keeps = (key: string): boolean =>
    read(`handover.${key}`, v.boolean("must be true or false")) !== false && document[key] !== false;

  const isVersionOne = Number(read("version", version) ?? 1) === 1;
  const fresh = read("session.freshness.fresh_minutes", minutes);
  const staleMinutes = read("session.freshness.stale_minutes", minutes) ?? DEFAULT_POLICY.staleMinutes;
  const policy: Policy = {
    defaultProfile: read("profiles.default", name) ?? DEFAULT_POLICY.defaultProfile,
    requiredSections: [...new Set(read("handover.required_sections", names) ?? DEFAULT_POLICY.requiredSections)],
    aliases: Object.fromEntries(read("handover.aliases", aliases) ?? []),
    lastingSections: read("handover.lasting_sections", names) ?? [],
    remindAfterMinutes: read("handover.remind_after_minutes", minutes) ?? DEFAULT_POLICY.remindAfterMinutes,
    keepPrompts: keeps("keep_prompts"),
    keepLastMessage: keeps("keep_last_message"),
    keepCode: keeps("keep_code"),
    freshMinutes: Math.min(fresh ?? DEFAULT_POLICY.freshMinutes, staleMinutes),
    staleMinutes,
  };
  const warnings = findNearMisses(document, [...known].map(splitPath)).slice(0, 10);
  if (!isVersionOne) warnings.push("its version is not 1; reading it as version 1");
  if ((fresh ?? 0) > staleMinutes) warnings.push(`its fresh_minutes is over its stale_minutes; using ${staleMinutes}`);
  return { policy, warnings };
}

/** The path of the mapping that holds a key, and the key. */
function splitPath(path: string): [string, string] {
  const dot = path.lastIndexOf(".");
  return [path.slice(0, Math.max(0, dot)), path.slice(dot + 1)];
}

function checked<T>(value: unknown, path: string, schema: v.GenericSchema<unknown, T>): T | undefined {
  if (value === undefined || value === null) return undefined;
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path: inner = [], message }] = result.issues;
  const keys = inner.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${shownKey(String(key))}`));
  throw badPolicy(`${path}${keys.join("")} ${message}`);
}

/** A key may be a sentence, which must not read as ours. */
function shownKey(key: string): string {
  return /^\w{1,24}$/.test(key) ? key : safeJson(shorten(key, 60));
}

/** Warnings for keys that were probably meant as ours. Other unknown keys belong to the shell tool. */
function findNearMisses(document: JsonObject, known: readonly [string, string][]): string[] {
  const dotted = (...parts: string[]): string => parts.filter(Boolean).join(".");
  return [...new Set(known.map(([parent]) => parent))].flatMap((parent) => {
    const ours = known.flatMap(([holder, key]) => (holder === parent ? key : []));
    return Object.keys(objectAt(document, ...parent.split(".").filter(Boolean))).flatMap((key) => {
      const spelling = nearest(key.toLowerCase().replaceAll("-", "_"), ours);
      // A key of ours may stand at the wrong depth. A single word could be anyone's.
      const meant = spelling ? [parent, spelling] : known.find(([, each]) => each === key && key.includes("_"));
      if (!meant || ours.includes(key)) return [];
      return `the key ${dotted(parent, shownKey(key))} is not known; did you mean ${dotted(...meant)}?`;
    });
  });
}

/** The library bounds what nesting, merges and keys made of aliases may cost. */
function readYaml(bytes: Uint8Array): unknown {
  if (bytes.length > MAX_POLICY_BYTES) throw badPolicy("larger than the limit of 256 KiB");
  const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8").decode(bytes);
  const bad = text.split("\n").findIndex((line) => /[\0\ufffd]/.test(line));
  if (bad >= 0) throw badPolicy(`line ${bad + 1} is not valid text: save the file as UTF-8`);
  try {
    return load(text, { maxDepth: 64 } as LoadOptions);
  } catch (error) {
    // The reason may repeat a tag or an alias of the file. That for a second document comes without a place.
    const { reason, message = "", mark } = error as Partial<YAMLException>;
    const place = mark ? `line ${mark.line + 1}` : "it";
    throw badPolicy(`${place} is not valid YAML: ${safeJson(shorten(reason ?? message, 150))}`);
  }
}
