// A query's rows: as a table, as a chart where they are a series or a comparison, and as a file. Cells are text.

import { bars, columns as inColumns, line } from "./charts.js";
import { button, count, h, muted, row, save } from "./dom.js";

const MOST_BARS = 30;
const MOST_COLUMNS = 120;
const MOST_MEASURES = 3;
const DATE = /^(?:19|20)\d\d(?:-\d\d(?:-\d\d(?:[T ]\d\d:\d\d.*)?)?)?$/;
const PERIOD = /(?:year|quarter|month|week|day|hour|period|date)$/i;

function download({ columns, rows, is_number }) {
  // A spreadsheet would run text that begins like a formula. An empty line would be skipped, so NULL has quotes there.
  const quoted = (text) => `"${text.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
  const cell = (text, isNumber) => (text === null ? "" : isNumber || /^-\d+(?:\.\d+)?$/.test(text) ? text : quoted(text));
  const lines = [columns.map(quoted), ...rows.map((cells, order) => cells.map((it, at) => cell(it, is_number[order][at])))];
  save(new Blob(["\ufeff", ...lines.map((it) => `${it.join(",") || '""'}\r\n`)], { type: "text/csv" }), "result.csv");
}

// A time without a zone is drawn as it is written.
const timeOf = (text) => new Date(/:\d\d(?:\.\d+)?$/.test(text) && !/[+-]\d\d:\d\d$/.test(text) ? `${text.replace(" ", "T")}Z` : text);

// The first column must tell the rows apart, and the others must be measures. Each gets a scale of its own.
function charts({ columns, rows }, isNumeric) {
  const labels = rows.map(([it]) => it ?? "NULL");
  const measures = [...columns.keys()].slice(1).filter((at) => !/(?:^|_)id$/i.test(columns[at]));
  if (rows.length < 2 || new Set(labels).size < rows.length || measures.length > MOST_MEASURES || !measures.every((at) => isNumeric[at])) return [];
  const isPeriod = PERIOD.test(columns[0]) && (isNumeric[0] || labels.every((it) => /^\d/.test(it)));
  // 2026 may be a count, and 2026-03 a week or a quarter.
  const isWhole = (it) => (it.length === 4 ? /year$/i.test(columns[0]) : it.length > 7 || !/week|quarter/i.test(columns[0]));
  const isDated = labels.every((it) => DATE.test(it) && isWhole(it) && !isNaN(timeOf(it)));
  const draw = isDated ? line : isPeriod ? rows.length <= MOST_COLUMNS && inColumns : !isNumeric[0] && rows.length <= MOST_BARS && bars;
  return measures.map((at) => {
    const point = (cells, order) => {
      const [label, value] = [labels[order], parseFloat(cells[at])];
      return { at: isDated ? timeOf(label) : label, value: Number.isFinite(value) ? value : null, tip: `${label}: ${cells[at]}` };
    };
    return draw && draw(`${columns[at]} by ${columns[0]}`, rows.map(point));
  });
}

export function results(result) {
  const { columns, rows, is_number, truncated } = result;
  const isNumeric = columns.map((_, at) => is_number.some((it) => it[at]) && rows.every((it, order) => it[at] === null || is_number[order][at]));
  const cell = (tag) => (text, at) => h(tag, { class: isNumeric[at] && "number" }, text ?? muted("NULL"));
  const table = h("table", {}, h("thead", {}, h("tr", {}, columns.map(cell("th")))), h("tbody", {}, rows.map((it) => h("tr", {}, it.map(cell("td"))))));
  const size = truncated ? `Only the first ${count(rows.length, "row")} are shown and downloaded` : count(rows.length, "row");
  return [
    h("div", { class: "result" }, h("div", { class: "rows", tabindex: 0 }, table), !truncated && charts(result, isNumeric)),
    row(muted(size), rows.length > 0 && button("Download CSV", () => download(result), { class: "plain" })),
  ];
}
