// Charts, drawn by Observable Plot. A point has `at` (a Date or a label), a `value` or null, and a `tip`.

import { h } from "./dom.js";
import * as Plot from "./vendor/d3.js";

const WIDTH = 380;
const MOST_TICKS = 6;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const shortened = (label) => (label.length > 18 ? `${label.slice(0, 17)}…` : label);

const drawn = (title, options) =>
  h("figure", { role: "img", "aria-label": title }, h("figcaption", {}, title), Plot.plot({ width: WIDTH, height: 180, marginLeft: 52, className: "plot", ...options }));
const values = ({ format = compact, domain }) => ({ grid: true, label: null, nice: true, zero: true, ticks: 4, tickFormat: format, domain });
const time = { type: "utc", label: null, ticks: 4 };

// The line breaks at a NULL, and wherever the step to the next time is longer than the usual one.
export function line(title, given, options = {}) {
  const points = given.toSorted((a, b) => a.at - b.at);
  const steps = points.slice(1).map((it, order) => it.at - points[order].at);
  const usual = steps.toSorted((a, b) => a - b)[Math.floor((steps.length - 1) / 2)];
  const broken = points.flatMap((it, order) => (steps[order] > 1.5 * usual ? [it, { at: it.at, value: null }] : [it]));
  const place = { x: "at", y: "value" };
  const marks = [Plot.ruleY([0]), Plot.lineY(broken, place), Plot.dot(points, { ...place, r: points.length > 60 ? 1.5 : 3, fill: "currentColor", title: "tip" })];
  return drawn(title, { x: time, y: values(options), marks });
}

export const daily = (title, points, options = {}) =>
  drawn(title, { x: time, y: values(options), marks: [Plot.rectY(points, { x: "at", interval: "day", y: "value", title: "tip" }), Plot.ruleY([0])] });

// Bars and columns keep the order of their rows.
export function columns(title, points) {
  const domain = points.map(({ at }) => at);
  const ticks = domain.filter((_, order) => order % Math.ceil(domain.length / MOST_TICKS) === 0);
  const marks = [Plot.barY(points, { x: "at", y: "value", title: "tip" }), Plot.ruleY([0])];
  return drawn(title, { x: { type: "band", domain, ticks, label: null }, y: values({}), marks });
}

export function bars(title, points) {
  const y = { type: "band", domain: points.map(({ at }) => at), label: null, tickFormat: shortened };
  const marks = [Plot.barX(points, { y: "at", x: "value", title: "tip" }), Plot.ruleX([0])];
  const marginLeft = 16 + 6.5 * Math.max(...y.domain.map((it) => shortened(it).length));
  return drawn(title, { height: 36 + 20 * points.length, marginLeft, x: values({}), y, marks });
}
