import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { scopeText } from "../../green/analysis/wording.js";
import type { PageData, RunData, RunsPage } from "../data.js";
import { useAddress } from "./address.js";
import { Charts } from "./charts.js";
import { againstBaseline, matcher } from "./filters.js";
import { Headline } from "./headline.js";
import { Badge, Button, Card, Command, type PageProps, startText, Warnings } from "./parts.js";
import { RunList } from "./run-list.js";
import { get, search, useLoaded } from "./sources.js";
import { Sweep } from "./sweep.js";
import { sortedRows, TaskTable } from "./task-table.js";
import { TaskDialog } from "./task-view.js";
import { SettingsTable, Versus } from "./versus.js";

/** A stopped run may be resumed or diagnosed, so its page looks too. */
const POLL_MS = { changing: 1500, settled: 3000 };
const SEARCH_RENEWAL_MS = 10_000;
const MAX_TITLED_RUNS = 3;

function headingOf({ sweep, runs }: RunsPage): string {
  if (sweep) return `A sweep of ${Object.keys(sweep.result.cells[0]?.values ?? {}).join(" and ")}`;
  return runs.length > MAX_TITLED_RUNS ? `${runs.length} runs` : runs.map(({ name }) => name).join(" vs ");
}

export function titleOf(page: PageData): string {
  return page.kind === "runs" ? `${headingOf(page)} · GAIA ${page.served ? "viewer" : "report"}` : "Runs · GAIA viewer";
}

export function Page({ first }: { first: PageData }): VNode {
  const [state, setState] = useState<{ page: PageData; lost?: string }>({ page: first });
  const { page, lost } = state;
  const address = useAddress();
  useEffect(() => {
    if (page.kind === "problem" || (page.kind === "runs" && !page.served)) return;
    const isChanging = page.kind === "list" || page.runs.some((run) => run.state === "running" || run.unreadTraces > 0);
    const poll = async (): Promise<void> => {
      const next = document.hidden ? page : await get<PageData>("data").catch((error: Error) => error);
      if (next instanceof Error) setState({ page, lost: `Not updating. ${next.message}` });
      else setState({ page: JSON.stringify(next) === JSON.stringify(page) ? page : next });
    };
    document.title = titleOf(page);
    const timer = setTimeout(poll, POLL_MS[isChanging ? "changing" : "settled"]);
    return () => clearTimeout(timer);
  }, [state]);
  if (page.kind === "problem")
    return (
      <main>
        <p class="warnings">{page.message}</p>
        <a href="./">← All runs</a>
      </main>
    );
  const banner = lost && (
    <p class="warnings offline" role="alert">
      {lost}
    </p>
  );
  if (page.kind === "list") return <RunList page={page} address={address} banner={banner} />;
  // Nothing that was loaded for a run outlives its folder's being replaced.
  const key = page.runs.map(({ startedAt }) => startedAt).join();
  return <Runs key={key} page={page} address={address} banner={banner} />;
}

function Runs({ page, address, banner }: PageProps<RunsPage>): VNode {
  const { runs, served, isPublic } = page;
  const sides = runs.map(({ side }) => side);
  const baseline = Math.max(sides.indexOf(address.get("baseline") ?? ""), 0);
  const { pairs, rows } = useMemo(() => againstBaseline(page, baseline), [page, baseline]);
  const query = address.get("search")?.trim() ?? "";
  const renewal = runs.some(({ state }) => state === "running") && Math.floor(Date.now() / SEARCH_RENEWAL_MS);
  const found = useLoaded((signal) => search(page, query, signal), [query, renewal]);
  const isSearching = query !== "" && found.subject !== query;
  const matching = matcher(page, address, (!isSearching && found.value) || []);
  const sorted = sortedRows(page, rows, address.get("sort") ?? "");
  const shown = sorted.filter((row) => matching(row).length > 0);
  const count = `${isSearching ? "Searching… " : ""}${shown.length} of ${rows.length} tasks`;
  const solo = runs.length === 1 ? runs[0] : undefined;
  const about = ({ result, startedAt }: RunData): string =>
    [result.model, scopeText(result), startText(startedAt)].filter(Boolean).join(" · ");
  const overview = (run: RunData): VNode => (
    <>
      <Headline page={page} run={run} />
      <Charts page={page} run={run} />
    </>
  );
  const jump = (name: string): VNode => (
    <Button class="link" onClick={() => document.getElementById(name.toLowerCase())?.scrollIntoView()}>
      {name}
    </Button>
  );
  const terms = `This ${served ? "page" : "file"} holds questions, answers and traces. GAIA's may not be shared: publish the output of gaia report --public instead.`;
  return (
    <>
      <header class="top row spread">
        <div>
          <p class="eyebrow">
            {served === "listed" ? <a href="./">← All runs</a> : `GAIA ${served ? "viewer" : "report"}`}
          </p>
          <h1>{headingOf(page)}</h1>
          <p class="muted">
            {solo ? about(solo) : [...new Set(runs.map(({ result }) => scopeText(result)))].join(" / ")}
          </p>
        </div>
        <nav class="row" aria-label="Sections">
          {["Summary", "Tasks", "Settings"].map(jump)}
        </nav>
      </header>
      <main>
        {page.sweep && <Sweep sweep={page.sweep} />}
        <section id="summary" aria-label="Summary">
          {page.notice && <Warnings texts={[page.notice]} />}
          {solo ? overview(solo) : <Versus page={page} pairs={pairs} baseline={baseline} />}
        </section>
        <TaskTable {...{ page, address, rows, shown, matching }} status={found.problem ?? count} />
        {!solo &&
          runs.map((run) => (
            <section>
              <h2>
                <Badge side={run.side} name={run.name} />
              </h2>
              <p class="muted">On all its own tasks · {about(run)}</p>
              {overview(run)}
            </section>
          ))}
        <section id="settings">
          <h2>Settings</h2>
          <div class="card">
            <SettingsTable settings={page.settings} runs={runs} />
          </div>
          {!isPublic && (
            <Card title="To run it again">
              {runs.map(({ commands }) => (
                <Command text={commands?.again ?? ""} />
              ))}
            </Card>
          )}
        </section>
      </main>
      <footer>
        {isPublic ? "This report holds no question, answer or trace." : terms} Written by gaia-agentbeats {page.version}
        .
      </footer>
      {!isPublic && address.has("task") ? (
        <TaskDialog {...{ page, address, matching, banner }} rows={sorted} />
      ) : (
        banner
      )}
    </>
  );
}
