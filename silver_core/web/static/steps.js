// The screens of the tasks, and the stimuli that they show.

const MOST_ROWS_BESIDE_A_TREE = 15;

function worksheet({ header, rows, guide, lookup }, halved) {
  const table = (head, body) =>
    h("table", {},
      h("thead", {}, h("tr", {}, head.map((cell) => h("th", { scope: "col" }, cell)))),
      h("tbody", {}, body.map(([first, ...rest]) => h("tr", {}, h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell))))));
  const half = Math.ceil(rows.length / 2);
  const parts = halved ? [rows.slice(0, half), rows.slice(half)] : [rows];
  const tables = h("div", { class: "tables" }, parts.map((part) => table(header, part)), lookup.length > 0 && table(["Total", "Action"], lookup));
  return h("div", { class: `sheet ${rows.length > 10 ? "long" : ""}`, tabindex: 0, role: "group", "aria-label": "Values" }, guide && h("p", {}, guide), tables);
}

async function picture(source, alt, kind) {
  // As an image, a drawing can run no script, whoever made the study.
  const image = h("img", { src: source, alt, class: kind, draggable: "false" });
  await image.decode();
  return image;
}

/** Everything is decoded beforehand, so the whole stimulus appears in one frame. */
async function stimulus(step) {
  const frame = step.frame && (await picture(step.frame, "The game at this moment", "frame"));
  const halved = step.drawing && step.worksheet.rows.length > MOST_ROWS_BESIDE_A_TREE;
  const sheet = step.worksheet && worksheet(step.worksheet, halved);
  if (!step.drawing) return h("div", { class: "stimulus plain" }, frame, sheet);
  const tree = await picture(`data:image/svg+xml,${encodeURIComponent(step.drawing)}`, step.description);
  const pane = zoomPane(tree, (tree.naturalWidth * 3) / 4, (tree.naturalHeight * 3) / 4);
  return h("div", { class: halved ? "stimulus halved" : "stimulus" }, h("div", { class: "state" }, frame, sheet), pane);
}

async function clipPlayer(side, study, onEnded) {
  const name = `Agent ${side.toUpperCase()}`;
  const video = h("video", { src: URL.createObjectURL(await study.server.clip(side)), playsinline: true, "aria-label": `${name} playing` });
  video.muted = true;
  const toggle = button(`Play ${name}`, () => (video.paused ? video.play() : video.pause()), "");
  video.addEventListener("play", () => (toggle.textContent = `Pause ${name}`));
  video.addEventListener("pause", () => (toggle.textContent = `${video.ended ? "Replay" : "Play"} ${name}`));
  video.addEventListener("ended", () => onEnded(true));
  video.addEventListener("error", () => ((toggle.textContent = "This browser cannot play the clip"), onEnded(false)));
  return h("div", { class: "player" }, video, toggle);
}

Object.assign(SCREENS, {
  async trial(step, study) {
    const [item] = step.items;
    const choices = item.options.map((action) => button(action, (event) => study.answer(event, { [item.id]: action }), "choice"));
    const answers = h("div", { class: "choices", role: "group", "aria-label": "Actions" }, choices);
    const trial = h("div", { class: "trial" }, await stimulus(step), heading(item.prompt), answers);
    // Start lies far from the answers, and a double click's second half does not press it.
    const start = button("Start", (event) => event.detail < 2 && study.expose(trial, { timed: true }));
    study.show(h("div", { class: "page start" }, heading(step.title), h("p", {}, item.prompt), h("p", {}, "The clock runs from when you press Start."), start));
  },

  async review(step, study) {
    const next = button("Continue", (event) => event.detail < 2 && study.answer(event, {}));
    study.expose(h("div", { class: "trial" }, await stimulus(step), heading(step.text), h("div", { class: "choices" }, next)));
  },

  async clips(step, study) {
    const played = {};
    const ratings = step.items.map((item) => Object.assign(question(item), { disabled: true }));
    const columns = await Promise.all(
      step.items.map(async (item, index) => {
        const player = await clipPlayer(item.id, study, (toTheEnd) => {
          played[item.id] = toTheEnd;
          if (step.items.every(({ id }) => id in played)) form.querySelectorAll(":disabled").forEach((part) => (part.disabled = false));
        });
        return h("div", {}, player, ratings[index]);
      }),
    );
    const form = formFor(step, study, h("div", { class: "pair" }, columns), () => ({ watched: Object.values(played).every(Boolean) }));
    form.querySelector(".primary").disabled = true;
    study.expose(h("div", { class: "page wide" }, heading(step.title), paragraphs(step.text), form));
  },
});
