// The small pieces that the sections are made of. A `tone` is a class from theme.css.

/** @param {string} health */
function badge(health) {
  return el(`span.badge.${health}`, titled(health));
}

/** @param {{id: string, severity: string}} finding */
function findingTag({ id, severity }) {
  return el(`span.tag.${severity}`, el("span.unseen", `${severity}: `), id);
}

/** @param {string} title @param {Child | Child[]} beside @param {...(Child | Child[])} body */
function card(title, beside, ...body) {
  const heading = having(el("h2", title), { tabindex: -1 });
  return having(el("section.card.stack", el("div.row", heading, beside), ...body), { "aria-label": title });
}

/** @param {string} text */
function emptyState(text) {
  return el("p.empty", text);
}

/** @param {string} text */
function allClear(text) {
  return el("p.empty.healthy", text);
}

/** @param {[label: string, figure: string, note: string][]} items */
function tiles(items) {
  const tile = (/** @type {string[]} */ [label, figure, note]) =>
    el("div", el("dt", label), el("dd.figure", figure), el("dd.note", note));
  return el("dl.tiles", items.map(tile));
}

/** @param {([label: string, value: Child, hint?: string] | false | null)[]} items */
function facts(items) {
  return el(
    "dl.facts",
    items.map((item) => {
      if (!item) return null;
      const [label, value, hint] = item;
      const term = hint ? withTip(having(el("span.hinted", label), { tabindex: 0 }), [label, hint]) : label;
      return el("div", el("dt", term), el("dd", value));
    }),
  );
}

/** @param {[tone: string, label: string][]} items */
function legend(items) {
  return el(
    "div.row.legend",
    items.map(([tone, label]) => el(`span.${tone}`, label)),
  );
}

/** @param {number} part @param {number} whole @param {string} tone */
function meter(part, whole, tone) {
  return el(`span.meter.${tone}`, part > 0 && styled(el("i"), { width: `max(3px, ${extent(part, whole)})` }));
}

/** @param {string} label @param {string} reading @param {HTMLElement} bar */
function gauge(label, reading, bar) {
  return el("div.gauge.stack.tight", el("div.row", el("span", label), el("span.muted", reading)), bar);
}

/**
 * One bar, divided in proportion.
 * @param {[tone: string, amount: number][]} parts
 */
function shares(parts) {
  const part = (/** @type {[string, number]} */ [tone, amount]) =>
    amount > 0 && styled(el(`i.${tone}`), { flex: `${amount} 1 0` });
  return el("div.shares", parts.map(part));
}

/** @param {string} label @param {() => void} act */
function button(label, act) {
  const element = having(el("button.button", label), { type: "button" });
  element.onclick = act;
  return element;
}

/**
 * A choice of one, as radio buttons. `label` must be unique in the view.
 * @param {string} label
 * @param {string[]} options
 * @param {string} chosen
 * @param {(option: string) => void} choose
 */
function switcher(label, options, chosen, choose) {
  const radios = options.map((value) => {
    const input = Object.assign(el("input"), {
      type: "radio",
      name: label,
      value,
      checked: value === chosen,
    });
    input.onchange = () => choose(value);
    return el("label", input, titled(value));
  });
  return having(el("div.switch", radios), { role: "radiogroup", "aria-label": label });
}

/** @param {string} text @returns {Promise<boolean>} Whether it was copied. */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served over plain HTTP has only the older interface.
    const supply = (/** @type {ClipboardEvent} */ event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return copied;
  }
}

/** @param {string} label @param {() => string} text */
function copyButton(label, text) {
  const element = button(label, async () => {
    const outcome = (await copyText(text())) ? "Copied" : "Not copied";
    fill(element, outcome);
    announce(outcome);
    setTimeout(() => fill(element, label), 2000);
  });
  return element;
}

/** @param {string} shown @param {string} copied */
function codeBlock(shown, copied = shown) {
  return el(
    "div.code",
    el("pre", shown),
    copyButton("Copy", () => copied),
  );
}

/**
 * Says that a list was cut when the report was written; nothing if it is whole.
 * @param {number} held
 * @param {number} total
 * @param {string} which Such as "partitions with most rows".
 */
function cutNotice(held, total, which) {
  const text = `Only the ${count(held)} ${which} are in this report, of ${count(total)}.`;
  return held < total && el("p.caveat.cut", text, " Raise --top for more.");
}
