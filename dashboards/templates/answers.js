// Opens a person's own answers from any mention of their name.

function offerAnswers(dialog) {
  const data = JSON.parse(dialog.querySelector("script").textContent);
  const people = new Map(data.people);
  const columns = data.columns.map(readable);
  const place = dialog.querySelector("form + div");

  function addPart([caption, first, count]) {
    const figure = dialog.querySelector("template").content.firstElementChild.cloneNode(true);
    const rows = Array.from({ length: count }, (_, row) => first + row);
    const filled = [...columns.keys()].filter((each) => rows.some((row) => columns[each].text(row) !== "–"));
    const heading = (each) => element("th", "", element("button", "", data.headings[each]));
    figure.querySelector("figcaption").textContent = caption;
    figure.querySelector("tr").append(...filled.map(heading));
    place.append(figure);
    enliven(figure, filled.map((each) => columns[each]), rows, { search: "", start: 0 });
  }

  function open(name) {
    const { findings, parts } = people.get(name) ?? { findings: [], parts: [] };
    dialog.querySelector("h2").textContent = `The answers of ${name}`;
    place.replaceChildren(...findings.map((finding) => element("p", "notice", finding)));
    // First, since a table must be visible to be fitted.
    dialog.showModal();
    parts.forEach(addPart);
    if (!parts.length) place.append(element("p", "", "This page has no room for their answers."));
    dialog.scrollTop = 0;
  }

  function link(within) {
    for (const name of within.querySelectorAll(":not(button) > .person")) {
      const button = element("button", "opener");
      button.ariaHasPopup = "dialog";
      button.onclick = () => open(name.textContent);
      name.replaceWith(button);
      button.append(name);
    }
  }

  link(document);
  addEventListener("rows", ({ target }) => link(target));
  // A click on the dialog itself, and outside its box, is one on the backdrop.
  dialog.onclick = ({ target, offsetX, offsetY }) => {
    const isInside = offsetX >= 0 && offsetX < dialog.offsetWidth && offsetY >= 0 && offsetY < dialog.offsetHeight;
    if (target === dialog && !isInside) dialog.close();
  };
}

document.querySelectorAll("dialog").forEach(offerAnswers);
