// Builds elements. A string only ever becomes a text node, and the page's policy forbids parsing one as HTML.

/** @typedef {Node | string | false | null | undefined} Child False and null are left out. */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replaces what `parent` holds.
 * @template {Element} T
 * @param {T} parent
 * @param {...(Child | Child[])} children
 */
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) {
    if (child) parent.append(typeof child === "string" ? printable(child) : child);
  }
  return parent;
}

/** @param {string} selector A tag and its classes: "p.note". @param {...(Child | Child[])} children */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  return fill(element, ...children);
}

/**
 * A name as children that let a line break after a dot or an underscore, rather than inside a word.
 * @param {string} name
 */
function breakable(name) {
  return name.split(/(?<=[._])/).flatMap((part) => [part, el("wbr")]);
}

/** @template {Element} T @param {T} element @param {Record<string, string | number | boolean>} attributes */
function having(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Sets styles one by one, since the Content Security Policy forbids a style attribute.
 * @param {HTMLElement} element
 * @param {Record<string, string>} styles
 */
function styled(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Element[]} children */
function svg(tag, attributes, children = []) {
  return fill(having(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * A CSS length: `part` of `whole`, and at most all of it.
 * @param {number} part
 * @param {number} whole
 */
function extent(part, whole) {
  return `${whole > 0 ? Math.min(part / whole, 1) * 100 : 0}%`;
}

/**
 * Unlike `Math.max`, it takes a list of any length.
 * @param {number[]} values
 */
function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), 0);
}
