// Starts the page: the theme, and the view that the URL's fragment names.

function startTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const toggle = byId("theme");
  const reflect = () => having(toggle, { "aria-pressed": isDark() });
  toggle.onclick = () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    reflect();
  };
  system.onchange = reflect;
  reflect().hidden = false;
}

/** @param {Overview} overview */
function startViews(overview) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  // The list is kept while a table is shown, so that its order, filter and place are there to come back to.
  const list = overviewView(overview);
  let listScroll = 0;
  /** @type {TableRow | undefined} */
  let shown;

  /** @param {boolean} takesFocus */
  const show = (takesFocus) => {
    const left = shown;
    if (list.isConnected) listScroll = scrollY;
    shown = overview.tables.find(({ link }) => isOneTable(overview) || link === location.hash);
    hideTip();
    fill(main, shown ? tableView(shown, overview) : list);
    document.title = `${shown ? printable(shown.table) : "Table health"} · icekeel`;
    scrollTo(0, shown ? 0 : listScroll);
    const origin = !shown && [...list.querySelectorAll("a")].find(({ hash }) => hash === left?.link);
    if (takesFocus) (origin || main.querySelector("h1"))?.focus({ preventScroll: true });
  };
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => show(true));
  show(false);
}

function start() {
  const overview = readOverview();
  fill(byId("made"), overview.ref && `At ${overview.ref} · `, `${minute(overview.generated_at)} UTC`);
  addEventListener("scroll", hideTip, { capture: true, passive: true });
  addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
  startTheme();
  startViews(overview);
}

start();
