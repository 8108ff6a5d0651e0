"use strict";
// Fits each table to the screen, and sorts, searches and pages each roster.
// Users' text only ever becomes text nodes.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// A table that is wider than its place wraps its cells or, failing that, becomes cards.
function fit(place) {
  const table = place.firstElementChild;
  const headings = [...table.tHead.rows[0].cells].map((each) => each.textContent);
  headings.forEach((heading, column) => {
    const cells = [...table.querySelectorAll(`td:nth-child(${column + 1})`)];
    const longest = Math.max(...cells.map((each) => each.textContent.length));
    for (const cell of cells) {
      if (column || cell.matches(".number")) cell.dataset.label = heading;
      cell.classList.toggle("long", longest > 40);
      cell.classList.toggle("middling", longest <= 40 && (longest > 10 || /\S{13}|.{24}/.test(heading)));
    }
  });
  const scrolled = scrollY;
  for (table.className of ["", "tight", "cards"]) if (table.offsetWidth <= place.clientWidth) break;
  scrollTo(scrollX, scrolled); // For a moment, the page was shorter.
}

// Gives a column the value and the text of each row.
function readable({ words, codes, values, scale, format, unit }) {
  if (words) {
    const word = (row) => words[codes ? codes[row] : row];
    const { compare } = new Intl.Collator("en", { numeric: true });
    return { length: (codes ?? words).length, value: word, text: word, compare };
  }
  const style = new Intl.NumberFormat("en", format);
  const known = new Map([[null, "–"]]);
  const text = (row) => {
    const value = values[row];
    if (!known.has(value)) {
      const isTiny = value && Math.abs(value) < 1e-4; // Only a p-value: the others come whole.
      known.set(value, isTiny ? value.toExponential() : style.format(value / scale) + unit);
    }
    return known.get(value);
  };
  const value = (row) => values[row];
  return { length: values.length, value, text, compare: (a, b) => a - b, isNumber: true };
}

function rowOf(row, columns) {
  const cells = columns.map(({ isNumber, isPerson, text }) =>
    isNumber ? element("td", "number", text(row)) : element("td", "", element("bdi", isPerson ? "person" : "", text(row))),
  );
  return element("tr", "", ...cells);
}

function orderBy({ value, compare }, direction) {
  return (first, second) => {
    const [a, b] = [value(first), value(second)];
    return (a === null) - (b === null) || (a === b ? 0 : direction * compare(a, b)) || first - second;
  };
}

// What the reader has chosen in each roster. It is kept in the history, so that Back restores it.
const views = history.state?.views ?? [];
let saving;
function save() {
  // Browsers refuse a page that writes its history as fast as someone types.
  clearTimeout(saving);
  saving = setTimeout(saveNow, 300);
}
const saveNow = () => history.replaceState({ views }, "");
addEventListener("hashchange", saveNow);
addEventListener("beforeunload", saveNow);

// Shows the rows `all` of some columns in a figure, as `view` says.
function enliven(roster, columns, all, view) {
  const part = (selector) => roster.querySelector(selector);
  const headings = [...roster.querySelectorAll("th")];
  const page = innerWidth < 640 ? 10 : Number(document.body.dataset.page);
  let found = all;

  function show(start) {
    view.start = start < found.length ? start : 0;
    const rows = found.slice(view.start, view.start + page);
    const end = view.start + rows.length;
    part("tbody").replaceChildren(...rows.map((row) => rowOf(row, columns)));
    roster.dispatchEvent(new Event("rows", { bubbles: true }));
    const [first, last, total] = [view.start + 1, end, found.length].map((n) => n.toLocaleString("en"));
    part("output").textContent = found.length ? `Rows ${first} to ${last} of ${total}.` : "No row matches.";
    // Not `disabled`, which would take the focus away.
    part(".previous").ariaDisabled = String(view.start === 0);
    part(".next").ariaDisabled = String(end === found.length);
    fit(part(".table"));
    save();
  }

  function search(start) {
    const wanted = view.search.trim().toLowerCase();
    const searched = columns.filter(({ isNumber }) => !isNumber || /^[-+–\d.,%]+$/.test(wanted));
    const matches = (row) => searched.some(({ text }) => text(row).toLowerCase().includes(wanted));
    found = wanted ? all.filter(matches) : all;
    show(start);
  }

  function sort(start) {
    const [column, direction] = view.order ?? [];
    const arrow = direction > 0 ? "ascending" : "descending";
    headings.forEach((heading, each) => (heading.ariaSort = each === column ? arrow : null));
    if (columns[column]) all.sort(orderBy(columns[column], direction));
    search(start);
  }

  headings.forEach((heading, column) => {
    heading.onclick = () => {
      view.order = [column, heading.ariaSort === "ascending" ? -1 : 1];
      sort(0);
    };
  });
  part("input").value = view.search;
  part("input").oninput = ({ target }) => {
    view.search = target.value;
    search(0);
  };
  part(".previous").onclick = () => view.start && show(Math.max(view.start - page, 0));
  part(".next").onclick = () => view.start + page < found.length && show(view.start + page);
  part(".controls").hidden = all.length <= 5;
  sort(view.start);
}

const fitAll = () => document.querySelectorAll(".table").forEach(fit);
let width = innerWidth;
fitAll();
document.querySelectorAll(".roster").forEach((roster, number) => {
  const data = JSON.parse(roster.querySelector("script").textContent);
  const firsts = [...roster.querySelector("tbody tr")?.cells ?? []];
  const isPerson = (column) => Boolean(firsts[column]?.querySelector(".person"));
  const columns = data.columns.map((each, column) => ({ ...readable(each), isPerson: isPerson(column) }));
  const view = (views[number] ??= { search: "", order: data.order, start: 0 });
  enliven(roster, columns, Array.from(columns[0], (_, row) => row), view);
});
// A phone's height changes as its address bar comes and goes.
addEventListener("resize", () => width !== (width = innerWidth) && fitAll());
addEventListener("toggle", ({ target }) => target.querySelectorAll(".table").forEach(fit), true);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
