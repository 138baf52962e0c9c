// Numbers as text, rounded as base/units.cpp rounds them for the terminal. Null is unknown, and never zero.

/** @typedef {(value: number | null) => string} Format */

const UNKNOWN = "–";
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
/** @type {[string, number][]} */
const TIME_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
];

/** @param {(value: number) => string} format @returns {Format} */
const orUnknown = (format) => (value) => (value === null ? UNKNOWN : format(value));

const count = orUnknown((value) => GROUPED.format(value));
/** For a narrow place: "12.3M". */
const briefCount = orUnknown((value) => (value < 1e6 ? GROUPED : COMPACT).format(value));
/** One decimal below ten, and none above. */
const decimal = orUnknown((value) => (value < 9.95 ? String(Number(value.toFixed(1))) : count(value)));
const percent = orUnknown((share) =>
  share > 0 && share < 0.001 ? "under 0.1%" : `${decimal(share * 100)}%`,
);
const hundredths = orUnknown((value) => value.toFixed(2));

const bytes = orUnknown((value) => {
  let unit = 0;
  for (; value >= 1023.5; unit++) value /= 1024;
  return `${decimal(value)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit]}`;
});

const duration = orUnknown((ms) => {
  const unit = TIME_UNITS.find(([, length]) => ms >= length);
  if (!unit) return `${ms} ms`;
  const number = decimal(ms / unit[1]);
  return `${number} ${unit[0]}${number === "1" ? "" : "s"}`;
});

/**
 * "1 file", "1,200 files".
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * "2026-01-31 05:41", from ISO 8601 in UTC.
 * @param {string | null} instant
 */
function minute(instant) {
  return instant?.replace(/T(\d\d:\d\d).*/, " $1") ?? UNKNOWN;
}

/**
 * "2026-01-31 05:41:14".
 * @param {string} instant
 */
function second(instant) {
  return instant.replace(/T(\d\d:\d\d:\d\d).*/, " $1");
}

/**
 * "Data files", from "data_files".
 * @param {string} key
 */
function titled(key) {
  return key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
}

/**
 * Spells out the characters that are invisible, or that reorder the text around them.
 * @param {string} text
 */
function printable(text) {
  const controls = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
  return text.replace(controls, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
