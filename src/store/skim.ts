// A pass over every record for a reader that needs little of the header. A file of the usual size and form costs three
// system calls and one pattern. Any other goes through `openRecord`, which alone decides what is not a record.
import { sep } from "node:path";
import { idOfName } from "../record/name";
import { fileNames, openRecord, type Catalog } from "./catalog";
import { readStart } from "../system/read-files";
import { folderHolds } from "./record-folders";

export interface SkimmedRecord {
  name: string;
  branch: string;
  created_at: string;
  /** `created_at` in milliseconds. */
  createdAt: number;
  teammate: string | undefined;
  /** Its memory is used again for the next record. */
  note: Buffer;
}

const USUAL_BYTES = 256 * 1024;
const USUAL_HEADER =
  /^---\nschema_version: 1\ncreated_at: (\d{4}-\d\d-(\d\d)T\d\d:\d\d:\d\dZ)\ntask_id: .*\nprofile: .*\nowner: .*\nrepository_id: .*\nworktree: .*\nbranch: ([^\s"]+)\nhead: (?:[0-9a-f]{7,64}|NONE)\n/;
const HEADER_END = Buffer.from("\n---");
const NEWLINE = 0x0a;

/** Every record, the greatest name first. */
export function* skimRecords(catalog: Catalog): Generator<SkimmedRecord, void> {
  const memory = Buffer.allocUnsafe(USUAL_BYTES);
  const folders = catalog.folders.filter(({ names }) => names.length > 0);
  for (const name of fileNames(catalog)) {
    const folder = folders.find((candidate) => folderHolds(candidate, name));
    if (!folder || catalog.forgotten.has(idOfName(name))) continue;
    const record =
      usualRecord(name, readInto(memory, folder.path + sep + name), folder.teammate) ?? opened(catalog, name);
    if (record) yield record;
  }
}

/** Empty for a file that does not fit or cannot be read. */
function readInto(memory: Buffer, file: string): Buffer {
  const size = readStart(memory, file);
  return memory.subarray(0, size < memory.length ? size : 0);
}

function usualRecord(name: string, bytes: Buffer, teammate: string | undefined): SkimmedRecord | undefined {
  const end = bytes.indexOf(HEADER_END);
  const blank = end + HEADER_END.length + 1;
  if (end === -1 || bytes[blank - 1] !== NEWLINE || bytes[blank] !== NEWLINE) return undefined;
  const header = USUAL_HEADER.exec(bytes.toString("utf8", 0, end + 1));
  if (!header) return undefined;
  const [, created_at = "", day = "", branch = ""] = header;
  const createdAt = Date.parse(created_at);
  // Date.parse turns 30 February into March.
  if (Number.isNaN(createdAt) || (day > "28" && new Date(createdAt).getUTCDate() !== Number(day))) return undefined;
  return { name, branch, created_at, createdAt, teammate, note: bytes.subarray(blank + 1) };
}

function opened(catalog: Catalog, name: string): SkimmedRecord | undefined {
  const found = openRecord(catalog, name);
  if (!found) return undefined;
  const { header, createdAt, teammate } = found.record;
  const note = found.content.bytes.subarray(found.content.noteStart);
  return { name, branch: header.branch, created_at: header.created_at, createdAt, teammate, note };
}
