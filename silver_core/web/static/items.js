// Questions, and the form that sends their answers.

const LONGEST_TEXT = 2000;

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
