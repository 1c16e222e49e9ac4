// Users' words reach the page only as text nodes, never as markup.
for (const root of document.querySelectorAll(".explorer")) {
  const find = (name) => root.querySelector(`.${name}`);
  const data = JSON.parse(root.querySelector("script").textContent);
  const sentenceMenu = find("sentence");
  const views = [data.heads && headView(find, data), data.explains && whyView(find)].filter(Boolean);
  const draw = () => views.forEach((view) => view(data.sentences[sentenceMenu.value]));
  data.sentences.forEach((s, at) => sentenceMenu.add(new Option(`${s.label}: ${s.words.join(" ")}`, at)));
  root.onchange = draw;
  draw();
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function roleAt(sentence, place) {
  return Object.keys(sentence.roles).find((name) => sentence.roles[name] === place) ?? "";
}

function track(share, role) {
  const bar = element("div", `bar ${role}`);
  bar.style.width = `${100 * share}%`;
  return element("div", "track", bar);
}

function headView(find, data) {
  const [headMenu, grid] = [find("head"), find("grid")];
  const heads = [...Array(data.layers * data.heads).keys()];
  const headName = (head) => `${Math.floor(head / data.heads)}.${head % data.heads}`;
  const before = data.start.length;

  // A start token is at place -1.
  function weightsOf(sentence) {
    const bytes = new DataView(Uint8Array.from(atob(sentence.weights), (c) => c.charCodeAt(0)).buffer);
    const words = before + sentence.roles.cue + 1;
    return (head, place) => bytes.getUint16(2 * (head * words + before + place), true) / data.full;
  }

  function drawWords(sentence, weight) {
    const chosen = headMenu.value === "all" ? heads : [Number(headMenu.value)];
    const cells = [...data.start, ...sentence.words.slice(0, sentence.roles.cue + 1)].flatMap((word, at) => {
      const role = roleAt(sentence, at - before);
      const mean = chosen.reduce((sum, head) => sum + weight(head, at - before), 0) / chosen.length;
      return [
        element("span", "word", element("small", "", role), word),
        track(mean, role),
        element("span", "n", mean.toFixed(3)),
      ];
    });
    const unread = sentence.words.slice(sentence.roles.cue + 1).join(" ");
    if (unread) cells.push(element("span", "unread", `Not yet read: ${unread}`));
    find("words").replaceChildren(...cells);
  }

  function drawGrid(sentence, weight) {
    const word = sentence.roles.target ?? Math.max(sentence.roles.cue - 1, 0);
    const most = Math.max(...heads.map((head) => weight(head, word)));
    buttons.forEach((button, head) => {
      button.style.background = `rgba(0, 114, 178, ${weight(head, word) / (most || 1)})`;
      button.title = `Head ${headName(head)}: ${weight(head, word).toFixed(3)}`;
      button.setAttribute("aria-pressed", String(head) === headMenu.value);
    });
    find("grid-key").textContent =
      `Each head's attention to “${sentence.words[word]}”, from 0 to ${most.toFixed(2)}. ` +
      "Layers run down and heads across. Click one to choose it.";
  }

  const buttons = heads.map((head) =>
    Object.assign(element("button", ""), {
      tabIndex: -1, // the menu serves the keyboard
      onclick: () => {
        headMenu.value = head;
        headMenu.dispatchEvent(new Event("change", { bubbles: true }));
      },
    }),
  );
  grid.style.gridTemplateColumns = `repeat(${data.heads + 1}, minmax(0, 1fr))`;
  grid.append(element("span", ""), ...heads.slice(0, data.heads).map((n) => element("span", "", n)));
  buttons.forEach((button, head) => {
    if (head % data.heads === 0) grid.append(element("span", "", head / data.heads));
    grid.append(button);
  });
  headMenu.add(new Option("mean of all", "all"));
  heads.forEach((head) => headMenu.add(new Option(headName(head), head)));
  headMenu.value = data.first;
  return (sentence) => {
    const weight = weightsOf(sentence);
    drawWords(sentence, weight);
    drawGrid(sentence, weight);
  };
}

function whyView(find) {
  const signed = (value) => value.toFixed(2).replace("-", "−");
  return (sentence) => {
    const rows = (sentence.why ?? []).map(([window, syntactic, lexical, share, known, pairs], at) => {
      const [role, tags] = [roleAt(sentence, at), window.split(" ")];
      const word = element("td", "", sentence.words[at] + (known ? "" : "*"), element("small", "", role));
      const tag = element("td", "tag", tags.at(-1));
      tag.title = `Window: ${window}`;
      if (role === "cue") {
        const rest = Object.assign(element("td", "tag", `Window: ${window}`), { colSpan: 5 });
        return element("tr", "", word, tag, rest);
      }
      const [largest, ...others] = pairs.split("; ");
      return element(
        "tr",
        "",
        word,
        tag,
        ...[syntactic, lexical, share].map((value) => element("td", "n", signed(value))),
        element("td", "share", track(share, role)),
        element("td", "tag", element("details", "", element("summary", "", largest), ...others.map((p) => element("div", "", p)))),
      );
    });
    find("why").replaceChildren(...rows);
  };
}
