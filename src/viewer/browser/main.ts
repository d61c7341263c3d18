import { followAddress, onAddress } from "./address.js";
import { TaskDialog } from "./dialog.js";
import { Filters } from "./filters.js";
import { keepLive } from "./live.js";
import { startRunList } from "./run-list.js";
import { fileSource, serverSource } from "./sources.js";
import { showTable, wireTable } from "./table.js";

/** Searching a long run again takes seconds, so a running one's hits are renewed only this often. */
const SEARCH_RENEWAL_MS = 15_000;

function startRunPage(isServed: boolean): void {
  const source = isServed ? serverSource : fileSource;
  const filters = new Filters(source, show);
  // A public report has no tasks to open.
  const dialog = document.getElementById("viewer") && new TaskDialog(source, filters);
  let [isStale, renewedAt] = [false, 0];

  function show(): void {
    filters.update();
    showTable(filters);
    void dialog?.show();
  }

  if (isServed) {
    keepLive(async (changed) => {
      isStale ||= changed.size > 0;
      if (isStale && Date.now() - renewedAt > SEARCH_RENEWAL_MS) {
        [isStale, renewedAt] = [false, Date.now()];
        filters.update({ renew: true });
      }
      if (changed.size > 0) showTable(filters);
      await dialog?.refresh(changed);
    });
  }
  wireTable();
  onAddress(show);
  followAddress();
}

const { kind } = document.body.dataset;
if (kind === "runs") startRunList();
else startRunPage(kind === "run");
