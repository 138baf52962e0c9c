// The parts of the page that only `serve` has: whether it is well, what it did, and what is due.

/**
 * @typedef {Record<string, any>} Status The document of /status.json, as site.cpp writes it.
 * @typedef {Record<string, any>} StepEntry One step of a receipt, with its run's time and user.
 */

/** @param {string} path */
async function fetchJson(path) {
  const reply = await fetch(path, { signal: AbortSignal.timeout(15_000) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

/** @param {Status} status @returns {[tone: string, title: string, detail: string]} */
function serverVerdict({ health, age_ms, failing, repairs, refresh_failure, refreshed_at }) {
  const age = `${duration(Math.max(age_ms, 1000))} ago`;
  const last = refreshed_at
    ? `The tables are shown as they were ${age}, at ${minute(refreshed_at)} UTC.`
    : "No table has been read since the server started.";
  const mode = repairs ? "It repairs what its policy allows." : "It only watches, and repairs nothing.";
  if (health === "lost") return ["high", "The server does not answer", last];
  if (health === "outage") return ["high", "The catalog cannot be read", `${last} ${refresh_failure.message}`];
  if (health === "late") return ["medium", "The refresh is late", last];
  if (health === "starting") return ["low", "The server is starting", "It is reading the tables."];
  if (failing.length > 0) {
    const title = `The server is running, but could not repair ${counted(failing.length, "table")}`;
    return ["medium", title, `Refreshed ${age}. ${mode}`];
  }
  return ["healthy", "The server is well", `Refreshed ${age}. ${mode}`];
}

/** @param {Status} status */
function serverBanner(status) {
  const [tone, title, detail] = serverVerdict(status);
  const receipts = status.receipts_failure;
  return el(
    `div.banner.${tone}`,
    el(`strong.tag.${tone}`, title),
    el("span", detail),
    receipts && el("p.caveat", `The receipts cannot be read, so those shown may be old: ${receipts.message}`),
  );
}

/** Each sample lasts until the next, but at most two hours: a longer gap is time without a server. */
function historyChart(/** @type {Status} */ { history, now_ms }) {
  if (history.length === 0) return emptyState("There is no history yet.");
  const tones = ["failed", "high", "medium", "low", "healthy"];
  const total = (/** @type {any} */ { counts }) => tones.reduce((sum, tone) => sum + (counts[tone] ?? 0), 0);
  const [start, most] = [history[0].at_ms, largest(history.map(total))];
  const span = Math.max(now_ms - start, 1);
  const bars = history.map((/** @type {any} */ sample, /** @type {number} */ i) => {
    const end = Math.min(history[i + 1]?.at_ms ?? now_ms, sample.at_ms + 7_200_000);
    const present = tones.filter((tone) => sample.counts[tone] > 0);
    const bar = el(
      "div",
      present.map((tone) => styled(el(`i.${tone}`), { height: extent(sample.counts[tone], most) })),
    );
    const width = `calc(${extent(end - sample.at_ms, span)} + 1px)`;
    const tip = present.map((tone) => `${count(sample.counts[tone])} ${tone}`).join(", ");
    styled(bar, { left: extent(sample.at_ms - start, span), width });
    return having(bar, { title: `${minute(new Date(sample.at_ms).toISOString())}: ${tip}` });
  });
  return el(
    "div.stack.tight",
    having(el("div.history", bars), { role: "img", "aria-label": "Tables of each health, over time" }),
    el("div.row.note.ends", el("span", `${duration(Math.max(span, 1000))} ago`), el("span", "now")),
    legend(tones.toReversed().map((tone) => [tone, tone === "failed" ? "Unreadable" : titled(tone)])),
  );
}

/** @param {Record<string, any> | null} savings */
function savingsFacts(savings) {
  if (!savings) return emptyState("The receipts have not been read.");
  const usd = savings.usd_saved_per_month;
  return [
    facts([
      ["Files removed by compaction", count(savings.files_removed)],
      ["Storage freed", bytes(savings.bytes_freed)],
      ["Waiting in quarantine", bytes(savings.bytes_waiting)],
      ["Requests saved a month", briefCount(savings.requests_saved_per_month)],
      ["Saved a month", usd > 0 && usd < 0.01 ? "under $0.01" : `$${hundredths(usd)}`],
    ]),
    el("p.note", savings.assumptions),
  ];
}

/** @param {string} status */
function statusBadge(status) {
  const tone = { done: "healthy", skipped: "low", planned: "medium" }[status] ?? "high";
  return el(`span.badge.${tone}`, status === "planned" ? "Unfinished" : titled(status));
}

/** @param {StepEntry} entry @param {boolean} namesTable */
function stepEntry({ table, action, status, outcome, started_at, command, user, host, receipt_id }, namesTable) {
  const author = user ? `${command}, by ${user} on ${host}` : command;
  return el(
    "li.entry",
    statusBadge(status),
    el(
      "div",
      el("div.row", namesTable && tableLink(table), el("strong", action), el("span.note.end", minute(started_at))),
      outcome && el("p", outcome),
      el("p.note", `${author} · ${receipt_id}`),
    ),
  );
}

/** @param {StepEntry[]} entries @param {string} ifNone */
function stepList(entries, ifNone, namesTables = true) {
  if (entries.length === 0) return emptyState(ifNone);
  return el(
    "ul",
    entries.map((entry) => stepEntry(entry, namesTables)),
  );
}

/** @param {Record<string, any>} standing @param {boolean} namesTable */
function standingEntry({ table, state, reason, until }, namesTable) {
  const tone = { healthy: "healthy", due: "low", repairing: "low", "back-off": "high" }[state] ?? "failed";
  return el(
    "li.entry.standing",
    el(`span.badge.${tone}`, titled(state)),
    el(
      "div",
      namesTable && tableLink(table),
      el("p", reason),
      until && el("p.note", `It is next considered at ${minute(until)} UTC.`),
    ),
  );
}

/** @param {Status} status */
function fleetActivity(status) {
  const most = 5;
  const { due, recent, failing, savings } = status;
  const waiting = due.tables.slice(0, most).map((/** @type {any} */ one) => standingEntry(one, true));
  const repaired = recent.filter((/** @type {StepEntry} */ e) => e.is_repair && e.status === "done");
  return [
    failing.length > 0 &&
      card("Failed repairs", el("span.muted", counted(failing.length, "table")), stepList(failing.slice(0, 20), "")),
    el(
      "div.split.cards",
      card("Health over time", null, historyChart(status)),
      card("Savings", el("span.muted", "last 30 days"), savingsFacts(savings)),
      card(
        "Repaired",
        having(el("a.end", "All receipts"), { href: "#receipts" }),
        stepList(repaired.slice(0, most), "Nothing has been repaired lately."),
      ),
      card(
        "Due next",
        due.count > most && el("span.muted", `${most} of ${counted(due.count, "table")}`),
        due.count > 0 ? el("ul", waiting) : emptyState("No table that was read needs a repair."),
      ),
    ),
  ];
}

/** @param {Record<string, any>} page The document of /table.json. */
function tableActivity({ standing, recent }) {
  const shown = recent.filter((/** @type {StepEntry} */ entry, /** @type {number} */ i) => i < 3 || entry.is_repair);
  return [
    card("Standing", null, el("ul", standingEntry(standing, false))),
    card("Receipts", null, stepList(shown, "No receipt names this table.", false)),
  ];
}

/** @param {Status} status */
function receiptsList({ recent }) {
  return card(
    "Newest first",
    el("span.muted", "The command icekeel receipts has the older ones"),
    stepList(recent, "This catalog has no receipts yet."),
  );
}
