// Each screen takes the step that the server sent and the running study, and draws itself with study.show.

const LONGEST_TEXT = 2000;
const MOST_ROWS_BESIDE_A_TREE = 15;

const paragraphs = (text = "") => text.split(/\n\s*\n/).filter(Boolean).map((paragraph) => h("p", {}, paragraph));
const heading = (text) => h("h1", { tabindex: -1 }, text);
const page = (step, ...rest) => h("div", { class: "page" }, heading(step.title), paragraphs(step.text), ...rest);
const button = (text, onclick, kind = "primary") => h("button", { type: "button", class: kind, onclick }, text);
const buttons = (...children) => h("div", { class: "buttons" }, ...children);

function question(item) {
  const prompt = item.required ? item.prompt : `${item.prompt} (optional)`;
  if (item.kind === "text") {
    const box = h("textarea", { name: item.id, rows: 3, maxlength: LONGEST_TEXT, required: item.required });
    return h("label", { class: "question" }, h("span", { class: "prompt" }, prompt), box);
  }
  const options = item.options.map((text, index) => {
    const input = h("input", { type: "radio", name: item.id, value: index, required: item.required });
    return h("label", { class: "option" }, input, item.kind === "likert" && h("b", {}, index + 1), text);
  });
  return h("fieldset", { class: "question" }, h("legend", { class: "prompt" }, prompt), options);
}

function answersIn(form, items) {
  const given = new FormData(form);
  const value = (item, raw) => ({ text: raw.toWellFormed?.() ?? raw, likert: Number(raw) + 1, choice: item.options[raw] })[item.kind];
  return Object.fromEntries(items.filter((item) => given.get(item.id)).map((item) => [item.id, value(item, given.get(item.id))]));
}

function formFor(step, study, body, extra = () => ({})) {
  const form = h("form", {}, body, buttons(h("button", { class: "primary" }, "Continue")));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    study.answer(event, answersIn(form, step.items), extra());
  });
  return form;
}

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

const SCREENS = {
  notice: (step, study) => study.show(page(step)),

  consent(step, study) {
    const decide = (agreed) => () => study.request(() => study.server.consent(agreed, step.version));
    study.show(page(step, buttons(button("I agree to take part", decide(true)), button("I do not agree", decide(false), ""))));
  },

  form: (step, study) => study.expose(page(step, formFor(step, study, step.items.map(question)))),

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

  end(step, study) {
    const exit = step.code && [h("p", {}, "Your completion code is ", h("b", {}, step.code), "."), buttons(h("a", { class: "primary", href: step.exit }, "Return to Prolific"))];
    const code = step.participant && h("p", { class: "small" }, "Your answers are saved. To have them erased later, give the researcher this reference: ", h("b", {}, step.participant));
    study.show(page(step, exit, code));
  },
};
