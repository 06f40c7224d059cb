import { loadCrypto } from "./builtins";

export function sha256(content: Uint8Array | string): string {
  return loadCrypto().createHash("sha256").update(content).digest("hex");
}
