import * as v from "valibot";
import { badPolicy } from "./refusal";

// Every heading of a note is held against these names, so their number and length have bounds.
const MAX_NAMES = 100;
const MAX_NAME_LENGTH = 200;

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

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

const minutes = v.pipe(
  v.number("must be a number of minutes"),
  v.finite("must be a number of minutes"),
  v.minValue(0, "must not be negative"),
);

// A Map, because `v.record` drops a section that is called `constructor`.
const aliases = v.pipe(
  mapping,
  v.transform((entries) => new Map(Object.entries(entries))),
  v.maxSize(MAX_NAMES, `must hold at most ${MAX_NAMES} names`),
  v.map(name, v.nullish(names)),
);

const version = v.pipe(
  v.union([v.number(), v.pipe(v.string(), v.trim(), v.decimal("must be a number"))], "must be a number"),
  v.transform(Number),
);

const profiles = v.object({ default: v.nullish(name) });
const handover = v.object({
  required_sections: v.nullish(names),
  aliases: v.nullish(aliases),
  lasting_sections: v.nullish(names),
  remind_after_minutes: v.nullish(minutes),
  keep_code: v.nullish(v.boolean("must be true or false")),
  keep_prompts: v.nullish(v.boolean("must be true or false")),
  keep_last_message: v.nullish(v.boolean("must be true or false")),
});
const freshness = v.object({ fresh_minutes: v.nullish(minutes), stale_minutes: v.nullish(minutes) });
const session = v.object({ freshness: v.nullish(v.pipe(mapping, freshness)) });
const file = v.object({
  version: v.nullish(version),
  profiles: v.nullish(v.pipe(mapping, profiles)),
  handover: v.nullish(v.pipe(mapping, handover)),
  session: v.nullish(v.pipe(mapping, session)),
});

export type PolicyFile = v.InferOutput<typeof file>;

/** Our keys, under the path of the mapping that holds them. */
export const KNOWN_KEYS: readonly { path: readonly string[]; keys: readonly string[] }[] = [
  { path: [], keys: Object.keys(file.entries) },
  { path: ["profiles"], keys: Object.keys(profiles.entries) },
  { path: ["handover"], keys: Object.keys(handover.entries) },
  { path: ["session"], keys: Object.keys(session.entries) },
  { path: ["session", "freshness"], keys: Object.keys(freshness.entries) },
];

export function checkTypes(document: unknown): PolicyFile {
  const result = v.safeParse(v.pipe(mapping, file), document ?? {}, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  const key = path.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  throw badPolicy(key === "" ? `the policy, from line 1, ${message}` : `${key.slice(1)} in the policy ${message}`);
}
