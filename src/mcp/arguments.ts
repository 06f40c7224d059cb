// A tool's parameters are described once. Its JSON Schema, its check and its handler's types are made from that.
import * as v from "valibot";
import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { shorten } from "../base/text";

interface Values {
  string: string;
  boolean: boolean;
  integer: number;
  array: string[];
}

export interface Parameter {
  type: keyof Values;
  description: string;
  required?: true;
  minimum?: number;
}

export type Parameters = Readonly<Record<string, Parameter>>;

export type ArgumentsOf<P extends Parameters> = {
  [Name in keyof P]: Values[P[Name]["type"]] | (P[Name]["required"] extends true ? never : undefined);
};

/** Only keywords that every model provider accepts. */
export function inputSchema(parameters: Parameters): { type: "object" } & Record<string, unknown> {
  const entries = Object.entries(parameters);
  const properties = entries.map(([name, { type, description, minimum }]): [string, object] => [
    name,
    { type, description, minimum, items: type === "array" ? { type: "string" } : undefined },
  ]);
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: entries.filter(([, { required }]) => required).map(([name]) => name),
  };
}

export function checkedArguments<P extends Parameters>(parameters: P, given: Record<string, unknown>): ArgumentsOf<P> {
  const names = Object.keys(parameters);
  const refusal = (message: string): Failure =>
    new Failure("usage", message, { hint: `call it again; its arguments are ${names.join(", ")}` });
  // Passing over `repo` or `worktre` would store the note in another place than the model meant.
  const stray = Object.keys(given).find((name) => !names.includes(name));
  if (stray !== undefined) {
    const guess = nearest(stray, names);
    throw refusal(`unknown argument "${shorten(stray, 100)}"${guess ? `; did you mean "${guess}"?` : ""}`);
  }
  const checked = Object.entries(parameters).map(([name, parameter]) => {
    // Some models fill in every argument, with null or "" for those that they mean to leave out.
    const value = given[name] === "" && !parameter.required ? undefined : (given[name] ?? undefined);
    if (value === undefined && parameter.required) throw refusal(`"${name}" is missing`);
    const wanted = value === undefined ? undefined : v.safeParse(schemaOf(parameter), value).issues?.[0].message;
    if (wanted !== undefined) throw refusal(`"${name}" must be ${wanted}`);
    return [name, value];
  });
  return Object.fromEntries(checked) as ArgumentsOf<P>;
}

/** Each message says what the value must be. */
function schemaOf({ type, minimum = 0 }: Parameter): v.GenericSchema {
  const number = v.pipe(v.number(), v.safeInteger(), v.minValue(minimum));
  return {
    string: v.string("a string"),
    boolean: v.boolean("true or false"),
    array: v.message(v.array(v.string()), "a list of strings"),
    integer: v.message(number, `a whole number of ${minimum} or more`),
  }[type];
}
