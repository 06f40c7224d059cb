import { readCatalog } from "../../store/catalog";
import { catchUpVault } from "../../store/catch-up";
import type { Store } from "../../store/layout";

/** A bundle of its own, since few turns write a note. */
export function catchUp(store: Store): void {
  catchUpVault(readCatalog(store));
}
