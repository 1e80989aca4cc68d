// Questions, and the form that sends their answers. Every answer lies in a named input, so that a reload can restore it.

const LONGEST_TEXT = 2000;
const MOST_POINTS_IN_A_ROW = 11;
const SLIDER_RANGE = [0, 100];
const SLIDER_HANDLE_PX = 22;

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

/** Safari on iOS moves a slider only when its handle is dragged: a tap on the track leaves the value as it was. */
function followTaps(track) {
  let moved = false;
  const follow = ({ type, pointerType, clientX }) => {
    const { left, right, width } = track.getBoundingClientRect();
    if (moved || clientX < left || clientX > right || (type === "pointerup" && pointerType === "mouse")) return;
    const fromStart = getComputedStyle(track).direction === "rtl" ? right - clientX : clientX - left;
    const share = (fromStart - SLIDER_HANDLE_PX / 2) / (width - SLIDER_HANDLE_PX);
    track.value = Number(track.min) + share * (track.max - track.min);
    track.dispatchEvent(new Event("input"));
  };
  track.addEventListener("pointerdown", () => (moved = false));
  track.addEventListener("input", (event) => (moved ||= event.isTrusted));
  // On iOS a tap on the handle itself fires no click.
  for (const type of ["pointerup", "click"]) track.addEventListener(type, follow);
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
  track.addEventListener("input", touch);
  followTaps(track);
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

/** With full-width, Arabic and Persian digits and signs as ASCII. */
function asciiNumber(typed) {
  const digits = typed.normalize("NFKC").trim().replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);
  return digits.replace("−", "-").replace("٫", ".");
}

const typedNumber = (typed) => Number(asciiNumber(typed).replace(",", "."));

/** What is wrong with a typed number, or nothing. A comma or a point marks the decimals. */
function numberComplaint(item, typed) {
  const text = asciiNumber(typed);
  if (!typed) return "";
  if (!/^[-+]?(\d{1,12}([.,]\d{0,12})?|[.,]\d{1,12})$/.test(text)) return say("Please give a number.");
  const number = typedNumber(typed);
  const mayBeThousands = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);
  if (!item.decimals && mayBeThousands) return say("Please give a whole number, without a comma or point.");
  if (!item.decimals && !Number.isInteger(number)) return say("Please give a whole number.");
  if (mayBeThousands && text.includes(",")) {
    return say("That can be read in two ways. Please write {whole} or {decimal}.", { whole: text.replace(",", ""), decimal: text.replace(",", ".") });
  }
  if (number < (item.low ?? -Infinity)) return say("The lowest answer allowed is {number}.", { number: item.low });
  if (number > (item.high ?? Infinity)) return say("The highest answer allowed is {number}.", { number: item.high });
  return "";
}

/** A text box, because a number box silently drops a comma that the browser's language does not use: 2,5 becomes 25. */
function numberBox(item) {
  // A phone's keypad for numbers may have no minus sign and no point.
  const inputmode = !item.decimals && (item.low ?? -1) >= 0 && "numeric";
  const box = h("input", { type: "text", class: "number", dir: "ltr", inputmode, autocomplete: "off", name: item.id, required: item.required });
  box.addEventListener("input", () => box.setCustomValidity(numberComplaint(item, box.value)));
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
    read: ([typed]) => typedNumber(typed).toLocaleString("en-US", { useGrouping: false, maximumFractionDigits: 12 }),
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
