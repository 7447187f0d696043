import { byId, draw, note } from "./dom.js";
import { comparison, holds, origin, problems, reviews, sources, totals, waiting, warnings } from "./lists.js";
import { matrix } from "./matrix.js";

const interval = 1000;
const lists = ["syncSets", "bundles", "problems", "waiting", "reviews", "holds", "warnings", "sources"];

// The address holds all that the reader has chosen, so that it can be reloaded and passed on.
const chosen = () => new URLSearchParams(location.hash.slice(1));

function choose(changes, { remember = false } = {}) {
  const next = chosen();
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  history[remember ? "pushState" : "replaceState"](null, "", `#${next}`);
  show();
}

const filter = (changes, how) => choose({ ...Object.fromEntries(lists.map((list) => [list, 0])), ...changes }, how);

let seen = { view: null, version: "" };
let opener, timer, asking;

function show() {
  const choice = chosen();
  if (byId("q").value !== (choice.get("q") ?? "")) byId("q").value = choice.get("q") ?? "";
  byId("attention").checked = choice.has("attention");
  byId("target").hidden = !choice.has("target");
  byId("target").textContent = `Only on ${choice.get("target")} ✕`;
  if (choice.get("source") !== seen.view) {
    seen = { view: choice.get("source"), version: "" };
    opener = seen.view ?? opener;
    byId("source-name").textContent = "Source";
    draw("comparison", null, () => note("Reading…"));
    if (seen.view) byId("source").showModal();
    else byId("source").close();
  }
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const get = (path, query) => fetch(`api/${path}?${query}`, { signal: AbortSignal.any([signal, AbortSignal.timeout(30 * interval)]) });
  try {
    const choice = chosen();
    const overview = await get("overview", choice);
    if (!overview.ok) throw new Error(overview.statusText);
    drawOverview(await overview.json(), choice);
    if (seen.view) await drawSource(await get("source", new URLSearchParams({ view: seen.view, seen: seen.version })));
  } catch (error) {
    if (!signal.aborted) drawFault(`syncset ui does not answer; start it again, and open the new address that it prints (${error.message})`);
  }
  if (!signal.aborted && !document.hidden) timer = setTimeout(refresh, interval);
}

function drawFault(fault) {
  byId("fault").hidden = !fault;
  document.body.classList.toggle("stale", Boolean(fault));
  byId("live").dataset.health = fault ? "Degraded" : "Healthy";
  draw("fault", fault, () => `This may be out of date: ${fault}.`);
  draw("live", !fault, () => (fault ? "Out of date" : "Live"));
}

function drawOverview(view, choice) {
  const filtered = ["q", "target", "attention"].some((name) => choice.has(name));
  const how = (list) => ({
    filtered,
    turn: (number) => choose({ [list]: number }),
    choose: (target) => filter({ target: chosen().get("target") === target ? "" : target }, { remember: true }),
    open: (source) => choose({ source }, { remember: true }),
  });
  document.title = `${view.title} · SyncSet`;
  drawFault(view.fault);
  draw("hub", view.title, () => view.title);
  draw("totals", view.totals, () => totals(view.totals));
  draw("syncSets", [view.syncSets, view.targets, filtered], () => matrix("SyncSet", view.syncSets, view.targets, how("syncSets")));
  draw("bundles", [view.bundles, view.bundleTargets, filtered], () => matrix("Bundle", view.bundles, view.bundleTargets, how("bundles")));
  for (const list of ["bundles", "waiting", "warnings"]) byId(list).hidden = view[list].total === 0;
  for (const [list, build] of Object.entries({ problems, waiting, reviews, holds, warnings })) {
    draw(list, [view[list], filtered], () => build(view[list], how(list)));
  }
  draw("sources", [view.sources, view.listed, filtered], () => sources(view.sources, view.listed, how("sources")));
}

async function drawSource(response) {
  if (response.status === 204) return;
  if (!response.ok) {
    const why = await response.text();
    seen.version = "";
    draw("comparison", why, () => note(why));
    return;
  }
  const source = await response.json();
  seen.version = source.version;
  byId("source-name").textContent = source.object + origin(source);
  draw("comparison", source, () => comparison(source));
}

byId("q").addEventListener("input", (event) => filter({ q: event.target.value }));
byId("attention").addEventListener("change", (event) => filter({ attention: event.target.checked }));
byId("target").addEventListener("click", () => {
  filter({ target: "" }, { remember: true });
  byId("q").focus();
});
byId("close").addEventListener("click", () => byId("source").close());
byId("source").addEventListener("close", () => {
  if (byId("source").open) return;
  if (chosen().has("source")) choose({ source: "" });
  // The browser would return to the button that opened it, but that may have been drawn anew.
  [...byId("sources").querySelectorAll("button")].find((button) => button.dataset.key === opener)?.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("q") && !seen.view && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    byId("q").focus();
  }
});
document.addEventListener("visibilitychange", refresh);
window.addEventListener("hashchange", show);
show();
