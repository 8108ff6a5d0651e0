// Filters and pages a judge's mistakes. Users' text only ever becomes text nodes.

function browseCases(figure, view) {
  const part = (selector) => figure.querySelector(selector);
  const data = JSON.parse(part("script").textContent);
  const all = data.rows.map(([isUnited, ...codes]) => {
    const [judge, kind, item, votes, answer, written, ...texts] = codes.map((code) => data.words[code]);
    return { isUnited, judge, kind, item, votes, answer, written, texts };
  });
  // Any other choice of kind is a position among the judge's kinds.
  const [EXAMPLES, EVERY] = ["examples", "all"];
  // Without a wording, a case is one line.
  const page = data.fields.length ? data.examples : 25;
  const count = (number) => number.toLocaleString("en");
  let found = [];
  let unseen = 0;

  function quoted(words) {
    const block = element("blockquote", "", words);
    block.dir = "auto";
    return block;
  }

  function caseOf({ isUnited, kind, item, votes, answer, written, texts }) {
    const fact = (name, words) => element("div", "", element("dt", "", name), element("dd", "", element("bdi", "", words)));
    const facts = element("dl", "", fact("Kind", kind));
    if (item) facts.append(fact("Item", item));
    facts.append(fact("People", isUnited ? `${votes} (united)` : votes));
    if (answer) facts.append(fact("Judge", answer));
    const isWritten = written && written !== answer;
    const isShort = written.length <= 40 && !written.includes("\n");
    if (isWritten && isShort) facts.append(fact("It wrote", written));
    const field = (name, words, isSide) => element("div", isSide ? "side" : "", element("h4", "", name), quoted(words));
    const fields = data.fields.map(([name, isSide], at) => [name, texts[at], isSide]).filter(([, words, isSide]) => words || isSide);
    fields.sort((a, b) => a[2] - b[2]);
    if (isWritten && !isShort) fields.push(["The judge wrote", written, false]);
    return element("article", "case", facts, ...fields.map((each) => field(...each)));
  }

  function show(start) {
    view.start = start < found.length ? start : 0;
    const shown = found.slice(view.start, view.start + page);
    const end = view.start + shown.length;
    part(".shown").replaceChildren(...shown.map(caseOf));
    let words = found.length ? `${count(view.start + 1)} to ${count(end)} of ${count(found.length)}.` : "None matches.";
    if (view.kind === EXAMPLES && found.length) words = `${words.slice(0, -1)} kinds, with one example each. Next goes on to all the mistakes.`;
    if (unseen) words += ` ${count(unseen)} more are not on this page, and are not searched.`;
    part("output").textContent = words;
    for (const each of figure.querySelectorAll(".previous")) each.ariaDisabled = String(view.start === 0);
    for (const each of figure.querySelectorAll(".next")) each.ariaDisabled = String(end === found.length && view.kind !== EXAMPLES);
    save();
  }

  function filter(start) {
    const [judge, total, kinds] = data.totals[view.judge];
    const chosen = kinds[view.kind];
    const own = all.filter((each) => each.judge === judge && (!chosen || each.kind === chosen[0]));
    const wanted = view.search.trim().toLowerCase();
    const matches = ({ item, written, texts }) => [item, written, ...texts].some((words) => words.toLowerCase().includes(wanted));
    found = own.filter((each) => (each.isUnited || !view.isUnited) && (!wanted || matches(each)));
    // An id that is given in full comes before the texts that merely contain it.
    if (wanted) found.sort((a, b) => (b.item.toLowerCase() === wanted) - (a.item.toLowerCase() === wanted));
    unseen = (chosen ? chosen[1] : total) - own.length;
    if (view.kind === EXAMPLES) {
      const starkest = new Map(found.map((each) => [each.kind, each]).reverse());
      found = kinds.map(([kind]) => starkest.get(kind)).filter(Boolean);
      unseen = 0;
    }
    show(start);
  }

  function offerKinds() {
    const [, total, kinds] = data.totals[view.judge];
    const options = [new Option("The starkest of each kind", EXAMPLES), new Option(`All kinds (${count(total)})`, EVERY)];
    kinds.forEach(([kind, size], at) => options.push(new Option(`${kind} (${count(size)})`, at)));
    part(".kind").replaceChildren(...options);
    part(".kind").value = view.kind;
  }

  function turn(step) {
    const start = view.start + step * page;
    if (start >= found.length && view.kind === EXAMPLES) {
      part(".kind").value = view.kind = EVERY;
      filter(0);
    } else if (start > -page && start < found.length) show(Math.max(start, 0));
    else return;
    if (part(".controls").getBoundingClientRect().top < 0) part(".controls").scrollIntoView();
  }

  if (!data.totals[view.judge]) view.judge = 0;
  part(".judge").append(...data.totals.map(([judge], at) => new Option(judge, at)));
  part(".judge").value = view.judge;
  part(".judge").hidden = data.totals.length < 2;
  part(".judge").onchange = ({ target }) => {
    // The same kind, so that two prompts can be compared on it.
    const [kind] = data.totals[view.judge][2][view.kind] ?? [];
    view.judge = target.value;
    const at = data.totals[view.judge][2].findIndex(([name]) => name === kind);
    if (kind !== undefined) view.kind = at < 0 ? EVERY : at;
    offerKinds();
    filter(0);
  };
  part(".kind").onchange = ({ target }) => {
    view.kind = target.value;
    filter(0);
  };
  part("label").hidden = !all.some((each) => each.isUnited);
  part("label input").checked = view.isUnited;
  part("label input").onchange = ({ target }) => {
    view.isUnited = target.checked;
    filter(0);
  };
  part("[type=search]").value = view.search;
  part("[type=search]").oninput = ({ target }) => {
    view.search = target.value;
    if (view.kind === EXAMPLES) part(".kind").value = view.kind = EVERY;
    filter(0);
  };
  for (const each of figure.querySelectorAll(".previous")) each.onclick = () => turn(-1);
  for (const each of figure.querySelectorAll(".next")) each.onclick = () => turn(1);
  for (const each of figure.querySelectorAll(".controls")) each.hidden = false;
  offerKinds();
  filter(view.start);
}

// Their views follow those of the rosters.
document.querySelectorAll(".cases").forEach((figure, number) => {
  const place = document.querySelectorAll(".roster").length + number;
  browseCases(figure, (views[place] ??= { judge: 0, kind: "examples", isUnited: false, search: "", start: 0 }));
});
