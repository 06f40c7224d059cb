import { basename } from "node:path";
import { Failure } from "../base/failure";
import { firstLines } from "../base/text";
import { idOfName, suffixOfId } from "../record/name";
import { fileNames, type Catalog } from "./catalog";

/** The file name of the record that an id, a unique prefix of its random suffix, or a path stands for. */
export function findRecordName(catalog: Catalog, reference: string, marked = catalog.forgotten): string {
  const wanted = idOfName(basename(reference));
  const isPrefix = wanted !== "" && wanted === reference;
  const known = fileNames(catalog)
    .toReversed()
    .filter((name) => !catalog.forgotten.has(idOfName(name)));
  const exact = known.find((name) => idOfName(name) === wanted);
  if (exact !== undefined) return exact;

  const [first, ...others] = isPrefix ? known.filter((name) => name.endsWith(".md") && hasSuffix(name, wanted)) : [];
  if (first === undefined) {
    const wasForgotten = [...marked].some((id) => id === wanted || (isPrefix && hasSuffix(id, wanted)));
    throw new Failure(
      "not_found",
      wasForgotten ? `record ${reference} was forgotten` : `no record is named ${reference}`,
      {
        hint: "`majordomus handover --list` lists the records",
      },
    );
  }
  if (others.length === 0) return first;
  const candidates = [first, ...others].map(idOfName);
  throw new Failure("ambiguous_id", `${reference} could be any of ${candidates.length} records`, {
    causes: firstLines(candidates),
    hint: "give more of the id",
  });
}

function hasSuffix(name: string, prefix: string): boolean {
  const id = idOfName(name);
  return suffixOfId(id) !== id && suffixOfId(id).startsWith(prefix);
}
