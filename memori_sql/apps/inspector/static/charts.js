// Charts, drawn by Observable Plot. A point has `at` (a Date or a label), a `value` or null, and a `tip`.

import { h } from "./dom.js";
import * as Plot from "./vendor/d3.js";

const WIDTH = 380;
const MOST_TICKS = 6;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const DAY = 24 * 60 * 60 * 1000;
const shortened = (label, half) => (label.length > 2 * half + 1 ? `${label.slice(0, half)}…${label.slice(-half)}` : label);

const drawn = (title, options) =>
  h("figure", { role: "img", "aria-label": title }, h("figcaption", {}, title), Plot.plot({ width: WIDTH, height: 180, marginLeft: 52, className: "plot", ...options }));
const values = (points, { format = compact, domain = points.some((it) => it.value) ? undefined : [0, 1] } = {}) => ({ grid: true, label: null, nice: true, zero: true, ticks: 4, tickFormat: format, domain });
const time = { type: "utc", label: null, ticks: 4 };

// Each period's days, and whether a date can begin one.
const PERIODS = [
  [365, (at) => at.getUTCDate() === 1 && at.getUTCMonth() === 0],
  [91, (at) => at.getUTCDate() === 1 && at.getUTCMonth() % 3 === 0],
  [30, (at) => at.getUTCDate() === 1],
  [30, (at) => new Date(+at + DAY).getUTCDate() === 1],
  [7, (at, first) => (at - first) % (7 * DAY) === 0],
  [1, () => true],
];

// The longest period of the calendar that all the dates fit. For times of day, the usual step between them.
function periodOf(times, steps) {
  if (times.some((at) => at % DAY)) return steps.toSorted((a, b) => a - b)[Math.floor((steps.length - 1) / 2)];
  return DAY * PERIODS.find(([, fits]) => times.every((at) => fits(at, times[0])))[0];
}

// The line breaks at a NULL, and at a missing period.
export function line(title, given, options = {}) {
  const points = given.toSorted((a, b) => a.at - b.at);
  const steps = points.slice(1).map((it, order) => it.at - points[order].at);
  const period = periodOf(points.map(({ at }) => at), steps);
  const broken = points.flatMap((it, order) => (steps[order] > 1.5 * period ? [it, { at: it.at, value: null }] : [it]));
  const place = { x: "at", y: "value" };
  const marks = [Plot.ruleY([0]), Plot.lineY(broken, place), Plot.dot(points, { ...place, r: points.length > 60 ? 1.5 : 3, fill: "currentColor", title: "tip" })];
  return drawn(title, { x: time, y: values(points, options), marks });
}

export const daily = (title, points, options = {}) =>
  drawn(title, { x: time, y: values(points, options), marks: [Plot.rectY(points, { x: "at", interval: "day", y: "value", title: "tip" }), Plot.ruleY([0])] });

// Bars and columns keep the order of their rows.
export function columns(title, points) {
  const domain = points.map(({ at }) => at);
  const ticks = domain.filter((_, order) => order % Math.ceil(domain.length / MOST_TICKS) === 0);
  const marks = [Plot.barY(points, { x: "at", y: "value", title: "tip" }), Plot.ruleY([0])];
  return drawn(title, { x: { type: "band", domain, ticks, label: null }, y: values(points), marks });
}

export function bars(title, points) {
  const domain = points.map(({ at }) => at);
  const half = [9, 12, 15].find((it) => new Set(domain.map((label) => shortened(label, it))).size === domain.length) ?? 18;
  const y = { type: "band", domain, label: null, tickFormat: (label) => shortened(label, half) };
  const marks = [Plot.barX(points, { y: "at", x: "value", title: "tip" }), Plot.ruleX([0])];
  const marginLeft = 16 + 6.5 * Math.max(...domain.map((it) => y.tickFormat(it).length));
  return drawn(title, { height: 36 + 20 * points.length, marginLeft, x: values(points), y, marks });
}
