// Starts the page: the theme, and the view that the URL's fragment names.

function startTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  if (remembered("theme")) root.dataset.theme = remembered("theme");
  const toggle = byId("theme");
  const reflect = () => having(toggle, { "aria-pressed": isDark() });
  toggle.onclick = () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    remembered("theme", root.dataset.theme);
    reflect();
  };
  system.onchange = reflect;
  reflect().hidden = false;
}

/** What the page shows. In `serve`, `overview` and `status` are replaced as they change. */
const shown = {
  overview: withLinks(readBlock("overview")),
  /** @type {Status} */
  status: IS_SERVED ? readBlock("status") : {},
  view: el("div"),
  banner: having(el("div"), { id: "server" }),
  /** The server's part of each view, which is filled again without disturbing the rest. */
  fleetActivity: el("div.view"),
  activity: el("div.view"),
  /** The list is kept while a table is shown, so that its order, filter and place are there to come back to. */
  list: el("div"),
  listScroll: 0,
  /** The link of the view, and the data that it was drawn from. */
  link: "",
  source: "",
};

/**
 * Redraws a part only if its data has changed, so that a selection in it survives.
 * @param {HTMLElement} part
 * @param {any} data
 * @param {() => Child | Child[]} draw
 */
function refill(part, data, draw) {
  const text = JSON.stringify(data);
  if (Reflect.get(part, "drawnFrom") !== text) Object.assign(fill(part, draw()), { drawnFrom: text });
  return part;
}

/** @param {string} link @returns {string | undefined} The table that it names. */
function tableOf(link) {
  try {
    return link.startsWith("#table=") ? decodeURIComponent(link.slice(7).split("&")[0]) : undefined;
  } catch {
    return undefined; // The link is cut within an escape.
  }
}

/** @param {string} link @returns {Promise<[title: string, source: string, draw: () => HTMLElement]>} */
async function viewOf(link) {
  const { overview, status, activity } = shown;
  if (IS_SERVED && link === "#receipts") {
    refill(activity, status.recent, () => receiptsList(status));
    return ["Receipts", link, () => el("div.view", having(el("h1", "Receipts"), { tabindex: -1 }), activity)];
  }
  const row = overview.tables.find((one) => isOneTable(overview) || one.link === link);
  const name = row?.table ?? tableOf(link);
  const error = overview.errors.find(({ table }) => table === name);
  if (name === undefined || (!IS_SERVED && !row && !error)) return ["Table health", "", () => shown.list];
  if (!IS_SERVED) return [name, link, () => (row ? tableView(readTable(row), overview) : missingView(name, error))];
  if (!row && !error) return [name, `${link} is gone`, () => missingView(name)];
  const page = await fetchJson(`table.json?name=${encodeURIComponent(name)}`);
  refill(activity, [page.standing, page.recent], () => tableActivity(page));
  const draw = () =>
    row && page.report ? tableView({ ...row, ...page.report }, overview, activity) : missingView(name, error, activity);
  return [name, JSON.stringify([link, page.report, error]), draw];
}

/** @param {boolean} takesFocus */
async function show(takesFocus) {
  const [link, left] = [location.hash, shown.link];
  if (shown.list.isConnected) shown.listScroll = scrollY;
  const [title, source, draw] = await viewOf(link);
  const isList = source === "";
  if (link !== location.hash) return;
  if (link === left && source === shown.source && isList === shown.list.isConnected) return;
  const place = isList ? shown.listScroll : link === left ? scrollY : 0;
  Object.assign(shown, { link, source });
  hideTip();
  fill(shown.view, draw());
  document.title = `${printable(title)} · icekeel`;
  scrollTo(0, place);
  const links = [...shown.list.querySelectorAll(".tables a"), ...shown.list.querySelectorAll("a")];
  const origin = isList && /** @type {HTMLAnchorElement[]} */ (links).find(({ hash }) => hash === left);
  if (takesFocus) (origin || shown.view.querySelector("h1"))?.focus({ preventScroll: true });
}

function showStatus() {
  const { status } = shown;
  fill(byId("made"), status.refreshed_at && `${minute(status.refreshed_at)} UTC`);
  refill(shown.banner, [serverVerdict(status), status.receipts_failure], () => serverBanner(status));
  const { due, recent, savings, history, now_ms } = status;
  refill(shown.fleetActivity, [due, recent, savings, history, Math.floor(now_ms / 60_000)], () => fleetActivity(status));
}

/** @param {number} answeredAt When the server last answered. */
async function keepRefreshing(answeredAt) {
  await new Promise((done) => setTimeout(done, Math.min(Math.max(shown.status.interval_ms, 500), 10_000)));
  try {
    const status = await fetchJson("status.json");
    const isTyping = document.activeElement?.matches(".search");
    if (status.overview_at !== shown.overview.generated_at && status.refreshed_at) {
      shown.overview = withLinks(await fetchJson("overview.json"));
      if (shown.list.isConnected) shown.listScroll = scrollY;
      shown.list = overviewView(shown.overview, shown.fleetActivity);
    }
    [shown.status, answeredAt] = [status, Date.now()];
    showStatus();
    await show(false);
    if (isTyping) /** @type {HTMLElement} */ (shown.view.querySelector(".search"))?.focus({ preventScroll: true });
  } catch {
    const age_ms = shown.status.age_ms + Date.now() - answeredAt;
    fill(shown.banner, serverBanner({ ...shown.status, health: "lost", age_ms }));
    Reflect.deleteProperty(shown.banner, "drawnFrom");
  }
  keepRefreshing(answeredAt);
}

function start() {
  const { overview } = shown;
  fill(byId("made"), overview.ref && `At ${overview.ref} · `, `${minute(overview.generated_at)} UTC`);
  addEventListener("scroll", hideTip, { capture: true, passive: true });
  addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
  startTheme();
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  if (IS_SERVED) {
    if (location.pathname.endsWith("/receipts")) history.replaceState(null, "", "./#receipts");
    const pageLink = (/** @type {string} */ name, /** @type {string} */ href) => having(el("a", name), { href });
    fill(byId("pages"), pageLink("Fleet", "#"), pageLink("Receipts", "#receipts")).hidden = false;
    showStatus();
    keepRefreshing(Date.now());
  }
  shown.view = IS_SERVED ? shown.view : main;
  if (IS_SERVED) fill(main, shown.banner, shown.view);
  shown.list = overviewView(overview, IS_SERVED && shown.fleetActivity);
  history.scrollRestoration = "manual";
  // If the server is down, the banner says so at its next refresh.
  const showLink = (/** @type {boolean} */ takesFocus) => show(takesFocus).catch(IS_SERVED ? () => {} : undefined);
  addEventListener("hashchange", () => showLink(true));
  showLink(false);
}

start();
