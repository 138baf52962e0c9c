// The one tooltip, and the two ways to raise it: by pointer or touch, and by keyboard.

/** @typedef {(string | false)[]} Tip Its lines, of which the first is a title. */

/** @param {Tip} lines @param {DOMRect} anchor */
function showTip(lines, anchor) {
  const margin = 8;
  const tip = fill(
    byId("tooltip"),
    lines.map((line) => line && el("p", line)),
  );
  styled(tip, { left: "0" }).hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const centred = anchor.left + (anchor.width - width) / 2;
  const left = Math.max(margin, Math.min(centred, document.documentElement.clientWidth - width - margin));
  const above = anchor.top - height - margin;
  const top = above >= margin ? above : Math.min(anchor.bottom + margin, innerHeight - height - margin);
  styled(tip, { left: `${left}px`, top: `${top}px` });
}

function hideTip() {
  byId("tooltip").hidden = true;
}

/**
 * Announces the text to a screen reader.
 * @param {string} text
 */
function announce(text) {
  fill(byId("announcer"), text);
}

/** @param {HTMLElement} element @param {Tip} lines */
function withTip(element, lines) {
  const show = () => showTip(lines, element.getBoundingClientRect());
  element.addEventListener("pointerenter", show);
  // Taking the focus may scroll the page, which hides any tip; so wait for that.
  element.addEventListener("focus", () => requestAnimationFrame(() => element.matches(":focus") && show()));
  for (const type of ["pointerleave", "blur"]) element.addEventListener(type, hideTip);
  return having(element, { "aria-description": lines.filter(Boolean).join(". ") });
}

/**
 * @typedef {object} Marks
 * @property {number} length
 * @property {(mark: number) => Tip} describe
 * @property {(mark: number) => DOMRect} locate
 * @property {(event: MouseEvent) => number} under The mark at the pointer, or -1.
 */

/**
 * Marks that are the children of `parent`.
 * @param {HTMLElement} parent
 * @param {Marks["describe"]} describe
 */
function childMarks(parent, describe) {
  const children = [...parent.children];
  return /** @type {Marks} */ ({
    length: children.length,
    describe,
    locate: (mark) => children[mark].getBoundingClientRect(),
    under: (event) => children.findIndex((child) => child.contains(/** @type {Node} */ (event.target))),
  });
}

/**
 * Gives a drawing tooltips. However many its marks, it is one tab stop, and the arrow keys walk through them.
 * @param {string} label
 * @param {HTMLElement} drawing
 * @param {Marks} marks
 */
function chart(label, drawing, marks) {
  const cursor = having(el("div.cursor"), { hidden: "" });
  const frame = having(el("div.chart", drawing, cursor), {
    tabindex: 0,
    role: "application",
    "aria-roledescription": "chart",
    "aria-label": `${label}. The arrow keys read each value.`,
  });
  let current = -1;
  /** @param {number} mark */
  const select = (mark) => {
    current = mark;
    cursor.hidden = mark < 0;
    if (mark < 0) return hideTip();
    const [box, origin] = [marks.locate(mark), frame.getBoundingClientRect()];
    const [left, top] = [`${box.left - origin.left}px`, `${box.top - origin.top}px`];
    styled(cursor, { left, top, width: `${box.width}px`, height: `${box.height}px` });
    showTip(marks.describe(mark), box);
  };
  frame.onpointermove = frame.onclick = (event) => select(marks.under(event));
  frame.onpointerleave = frame.onblur = () => select(-1);
  frame.onkeydown = (event) => {
    const last = marks.length - 1;
    const [next, previous] = [Math.min(current + 1, last), Math.max(current - 1, 0)];
    const moves = {
      ArrowRight: next,
      ArrowDown: next,
      ArrowLeft: previous,
      ArrowUp: previous,
      Home: 0,
      End: last,
    };
    const mark = moves[/** @type {keyof moves} */ (event.key)];
    if (mark === undefined || last < 0 || event.altKey || event.metaKey) return;
    event.preventDefault();
    select(mark);
    announce(marks.describe(mark).filter(Boolean).join(". "));
  };
  return frame;
}
