// Questions, and the form that sends their answers. Every answer lies in a named input, so that a reload can restore it.

const LONGEST_TEXT = 2000;
const MOST_POINTS_IN_A_ROW = 11;
const SLIDER_RANGE = [0, 100];

const promptOf = (item) => [item.prompt, !item.required && [" ", h("span", { class: "aside" }, say("(optional)"))]].flat();
const group = (item, ...body) => h("fieldset", { class: "question" }, h("legend", { class: "prompt" }, promptOf(item)), ...body);
const labelled = (item, box) => h("label", { class: "question" }, h("span", { class: "prompt" }, promptOf(item)), box);
const radio = (item, index) => h("input", { type: "radio", name: item.id, value: index, required: item.required });
const option = (...children) => h("label", { class: "option" }, ...children);

/** A scale, or a rating with unlabelled points, runs across the page. A lone rating is a list, with room for long labels. */
function rating(item) {
  const number = (index) => h("b", { dir: "ltr" }, item.values?.[index] ?? index + 1);
  const missing = item.missing && option(radio(item, item.options.length), item.missing);
  const across = (item.scale || item.options.includes("")) && item.options.length <= MOST_POINTS_IN_A_ROW;
  if (!across) return group(item, item.options.map((text, index) => option(radio(item, index), number(index), text)), missing);
  const points = item.options.map((text, index) => option(radio(item, index), number(index), h("span", {}, text)));
  const kind = item.options.slice(1, -1).some(Boolean) ? "points" : "points ends-only";
  return group(item, h("div", { class: "across" }, h("div", { class: kind }, points), missing));
}

/** It shows no handle until it is touched: a starting position would suggest an answer, and pass for one. */
function slider(item) {
  const [min, max] = [item.low ?? SLIDER_RANGE[0], item.high ?? SLIDER_RANGE[1]];
  const track = h("input", { type: "range", min, max, step: item.step ?? 1, class: "untouched", "aria-label": say(item.prompt) });
  const chosen = h("input", { type: "text", name: item.id, hidden: true });
  const shown = h("output", {}, h("span", { class: "aside" }, say("Click on the line to answer.")));
  if (item.required) track.setCustomValidity(shown.textContent);
  const touch = () => {
    chosen.value = shown.textContent = track.value;
    track.classList.remove("untouched");
    track.setCustomValidity("");
    chosen.dispatchEvent(new Event("input", { bubbles: true }));
  };
  for (const type of ["input", "click"]) track.addEventListener(type, touch);
  chosen.addEventListener("change", () => {
    if (!chosen.value) return;
    track.value = chosen.value;
    touch();
  });
  const [low, high] = [min, max].map((end, index) => h("span", {}, h("b", { dir: "ltr" }, end), " ", item.options[index]));
  return group(item, h("div", { class: "slider" }, track, low, shown, high), chosen);
}

function multiple(item) {
  const boxes = item.options.map((_, index) => h("input", { type: "checkbox", name: item.id, value: index }));
  const hint = h("p", { class: "aside" }, say("Choose all that apply."));
  const check = () => boxes[0].setCustomValidity(item.required && !boxes.some((box) => box.checked) ? hint.textContent : "");
  for (const box of boxes) box.addEventListener("change", check);
  check();
  return group(item, hint, item.options.map((text, index) => option(boxes[index], text)));
}

/** The browser would complain in its own language. */
function numberBox(item) {
  const box = h("input", { type: "number", name: item.id, min: item.low, max: item.high, step: item.decimals ? "any" : 1, required: item.required });
  const complaint = ({ badInput, rangeUnderflow, rangeOverflow, stepMismatch }) => {
    if (badInput) return say("Please give a number.");
    if (rangeUnderflow) return say("The lowest answer allowed is {number}.", { number: item.low });
    if (rangeOverflow) return say("The highest answer allowed is {number}.", { number: item.high });
    return stepMismatch ? say("Please give a whole number.") : "";
  };
  box.addEventListener("input", () => box.setCustomValidity(complaint(box.validity)));
  return labelled(item, box);
}

/** For each kind: how it is drawn, and what is sent for the texts of its filled inputs. */
const ITEM_KINDS = {
  likert: { draw: rating, read: ([index]) => Number(index) + 1 },
  slider: { draw: slider, read: ([value]) => Number(value) },
  choice: {
    draw: (item) => group(item, item.options.map((text, index) => option(radio(item, index), text))),
    read: ([index], item) => item.options[index],
  },
  multiple: { draw: multiple, read: (indices) => indices.map((index) => Number(index) + 1).join(",") },
  number: {
    draw: numberBox,
    read: ([digits]) => Number(digits).toLocaleString("en-US", { useGrouping: false, maximumFractionDigits: 12 }),
  },
  text: {
    draw: (item) => labelled(item, h("textarea", { name: item.id, rows: 3, maxlength: LONGEST_TEXT, required: item.required })),
    read: ([text]) => text.toWellFormed?.() ?? text,
  },
};

const question = (item) => ITEM_KINDS[item.kind].draw(item);

function answersIn(form, items) {
  const given = new FormData(form);
  const answered = items.filter((item) => given.get(item.id));
  return Object.fromEntries(answered.map((item) => [item.id, ITEM_KINDS[item.kind].read(given.getAll(item.id), item)]));
}

function formFor(step, study, body, extra = () => ({})) {
  const form = h("form", {}, body, buttons(h("button", { class: "primary" }, say("Continue"))));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    study.answer(event, answersIn(form, step.items), extra());
  });
  return form;
}
