// Users' words reach the page only as text nodes, never as markup.
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("attention").textContent);
  const [sentenceMenu, headMenu, grid] = ["sentence", "head", "grid"].map(byId);
  const heads = [...Array(data.layers * data.heads).keys()];
  const headName = (head) => `${Math.floor(head / data.heads)}.${head % data.heads}`;

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  function weightsOf(sentence) {
    const bytes = new DataView(Uint8Array.from(atob(sentence.weights), (c) => c.charCodeAt(0)).buffer);
    const words = sentence.roles.cue + 1;
    return (head, word) => bytes.getUint16(2 * (head * words + word), true) / data.full;
  }

  function drawWords(sentence, weight) {
    const chosen = headMenu.value === "all" ? heads : [Number(headMenu.value)];
    const cells = sentence.words.slice(0, sentence.roles.cue + 1).flatMap((word, at) => {
      const role = Object.keys(sentence.roles).find((name) => sentence.roles[name] === at) ?? "";
      const mean = chosen.reduce((sum, head) => sum + weight(head, at), 0) / chosen.length;
      const bar = element("div", `bar ${role}`);
      bar.style.width = `${100 * mean}%`;
      return [
        element("span", "word", element("small", "", role), word),
        element("div", "track", bar),
        element("span", "n", mean.toFixed(3)),
      ];
    });
    const unread = sentence.words.slice(sentence.roles.cue + 1).join(" ");
    if (unread) cells.push(element("span", "unread", `Not yet read: ${unread}`));
    byId("words").replaceChildren(...cells);
  }

  function drawGrid(sentence, weight) {
    const word = sentence.roles.target ?? Math.max(sentence.roles.cue - 1, 0);
    const most = Math.max(...heads.map((head) => weight(head, word)));
    buttons.forEach((button, head) => {
      button.style.background = `rgba(0, 114, 178, ${weight(head, word) / (most || 1)})`;
      button.title = `Head ${headName(head)}: ${weight(head, word).toFixed(3)}`;
      button.setAttribute("aria-pressed", String(head) === headMenu.value);
    });
    byId("grid-key").textContent =
      `Each head's attention to “${sentence.words[word]}”, from 0 to ${most.toFixed(2)}. ` +
      "Layers run down and heads across. Click one to choose it.";
  }

  function draw() {
    const sentence = data.sentences[sentenceMenu.value];
    const weight = weightsOf(sentence);
    drawWords(sentence, weight);
    drawGrid(sentence, weight);
  }

  const buttons = heads.map((head) =>
    Object.assign(element("button", ""), {
      tabIndex: -1, // the menu serves the keyboard
      onclick: () => {
        headMenu.value = head;
        draw();
      },
    }),
  );
  grid.style.gridTemplateColumns = `repeat(${data.heads + 1}, minmax(0, 1fr))`;
  grid.append(element("span", ""), ...heads.slice(0, data.heads).map((n) => element("span", "", n)));
  buttons.forEach((button, head) => {
    if (head % data.heads === 0) grid.append(element("span", "", head / data.heads));
    grid.append(button);
  });
  data.sentences.forEach((s, at) => sentenceMenu.add(new Option(`${s.label}: ${s.words.join(" ")}`, at)));
  headMenu.add(new Option("mean of all", "all"));
  heads.forEach((head) => headMenu.add(new Option(headName(head), head)));
  headMenu.value = data.first;
  sentenceMenu.onchange = headMenu.onchange = draw;
  draw();
})();
