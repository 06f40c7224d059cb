import { fileNames, openRecord, type Catalog } from "../store/catalog";
import { isRecordName, MAX_RECORD_BYTES, parseRecord } from "../store/record";
import { listRecords } from "../store/record-list";
import { derivedId } from "./derived-id";
import { notAnExport } from "./export-file";
import { TOO_LARGE_FLAW, type Item } from "./item";

export function looksLikeRecord(bytes: Buffer): boolean {
  return /^(?:\xef\xbb\xbf)?---/.test(bytes.toString("latin1", 0, 6));
}

/** A record file as an item. One that has lost its name gets one from its content, the same each time. */
export function bareRecordItem(catalog: Catalog, fileName: string, bytes: Buffer): Item {
  if (bytes.length > MAX_RECORD_BYTES) throw notAnExport(`the record is ${TOO_LARGE_FLAW}`);
  const parsed = parseRecord(bytes);
  if (parsed.kind !== "record") throw notAnExport(parsed.why);
  if (bytes.at(-1) !== 0x0a) throw notAnExport("the record is cut off in the middle of a line");
  if (isRecordName(fileName)) return { name: fileName, bytes };

  for (const { name, createdAt } of listRecords(catalog, "reader", fileNames(catalog)).entries) {
    const held = createdAt === parsed.createdAt ? openRecord(catalog, name)?.content : undefined;
    if (held?.bytes.equals(bytes) && name.endsWith(".md")) return { name, bytes };
  }
  return { name: `${derivedId(parsed, bytes)}.md`, bytes };
}
