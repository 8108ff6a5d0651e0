"use strict";
// Sorts, searches and pages each roster. Users' text only ever becomes text nodes.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function valueOf(column, row) {
  return column.words ? column.words[column.codes ? column.codes[row] : row] : column.values[row];
}

function cellOf(column, row) {
  const value = valueOf(column, row);
  if (column.words) return element("td", value.length > 40 ? "long" : "", element("bdi", "", value));
  const digits = { minimumFractionDigits: column.digits, maximumFractionDigits: column.digits };
  const shown = (value / 10 ** column.digits).toLocaleString("en", digits) + column.unit;
  return element("td", "number", value === null ? "–" : shown);
}

function detailOf(examples, width) {
  const items = examples.map(([text, rating, others]) => {
    const quote = element("div", "text", text);
    quote.dir = "auto";
    return element("li", "", quote, element("div", "muted", `Rated ${rating}; the others, ${others}${typeof others === "number" ? " on average" : ""}.`));
  });
  const cell = element("td", "", element("ul", "", ...items));
  cell.colSpan = width;
  return element("tr", "examples", cell);
}

function rowOf(row, { columns, examples }) {
  const line = element("tr", "", ...columns.map((column) => cellOf(column, row)));
  if (!examples[row]) return line;
  const opener = element("button", "opener", ...line.firstChild.childNodes);
  opener.ariaExpanded = "false";
  opener.onclick = () => {
    const wasOpen = opener.ariaExpanded === "true";
    opener.ariaExpanded = String(!wasOpen);
    if (wasOpen) line.nextSibling.remove();
    else line.after(detailOf(examples[row], columns.length));
  };
  line.firstChild.append(opener);
  return line;
}

function orderBy(column, direction) {
  const compare = column.words ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  return (first, second) => {
    const [a, b] = [valueOf(column, first), valueOf(column, second)];
    return (a === null) - (b === null) || (a === b ? 0 : direction * compare(a, b)) || first - second;
  };
}

function matches(row, wanted, { columns, examples }) {
  const has = (text) => text.toLowerCase().includes(wanted);
  const inCells = columns.some((column) => column.words && has(valueOf(column, row)));
  return inCells || (examples[row] ?? []).some(([text]) => has(text));
}

function enliven(roster) {
  const part = (selector) => roster.querySelector(selector);
  const data = JSON.parse(part("script").textContent);
  const { codes, words, values } = data.columns[0];
  const all = Array.from(codes ?? words ?? values, (_, row) => row);
  let found = all;
  let start = 0;

  function show(from) {
    start = from;
    const end = Math.min(start + data.page, found.length);
    part("tbody").replaceChildren(...found.slice(start, end).map((row) => rowOf(row, data)));
    const [first, last, total] = [start + 1, end, found.length].map((n) => n.toLocaleString("en"));
    part("output").textContent = found.length ? `Rows ${first} to ${last} of ${total}.` : "No row matches.";
    part(".previous").disabled = start === 0;
    part(".next").disabled = end === found.length;
  }

  function search() {
    const wanted = part("input").value.trim().toLowerCase();
    found = wanted ? all.filter((row) => matches(row, wanted, data)) : all;
    show(0);
  }

  const headings = [...roster.querySelectorAll("th")];
  headings.forEach((heading, number) => {
    heading.onclick = () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      all.sort(orderBy(data.columns[number], direction));
      search();
    };
  });
  part("input").oninput = search;
  part(".previous").onclick = () => show(start - data.page);
  part(".next").onclick = () => show(start + data.page);
  part(".controls").hidden = false;
  show(0);
}

document.querySelectorAll(".roster").forEach(enliven);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
