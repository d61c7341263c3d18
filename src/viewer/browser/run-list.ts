import { all, onClick, required } from "./dom.js";
import { keepLive } from "./live.js";

export function startRunList(): void {
  const ticked = new Set<string>();
  const boxes = (): HTMLInputElement[] => all("#run-table input");
  const compare = required<HTMLButtonElement>("#compare");
  const show = (): void => {
    for (const box of boxes()) box.checked = ticked.has(box.value);
    const count = boxes().filter((box) => box.checked).length;
    compare.disabled = count < 2;
    compare.textContent = count < 2 ? "Tick runs to compare them" : `Compare ${count} runs`;
  };
  keepLive(show);
  window.addEventListener("pageshow", show);
  document.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement)) return;
    target.checked ? ticked.add(target.value) : ticked.delete(target.value);
    show();
  });
  onClick("#compare", () => {
    // The oldest run is the baseline, against which tasks are fixed or broken.
    const runs = boxes()
      .filter((box) => box.checked)
      .reverse();
    location.href = `run?${new URLSearchParams(runs.map((box) => ["run", box.value]))}`;
  });
}
