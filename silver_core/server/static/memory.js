/** localStorage, which outlives a reload. Where a browser forbids it, things last as long as the page. */
const saved = {
  unwritten: new Map(),
  get(key) {
    try { return JSON.parse(this.unwritten.get(key) ?? localStorage.getItem(key)); } catch { return null; }
  },
  set(key, value) {
    try { localStorage.setItem(key, JSON.stringify(value)); } catch { this.unwritten.set(key, JSON.stringify(value)); }
  },
  forget(prefix) {
    for (const key of [...this.unwritten.keys()]) if (key.startsWith(prefix)) this.unwritten.delete(key);
    try { Object.keys(localStorage).filter((key) => key.startsWith(prefix)).forEach((key) => localStorage.removeItem(key)); } catch { /* nothing was kept */ }
  },
};

/** What the browser keeps about one participant's step until it is answered. A preview keeps nothing. */
class StepMemory {
  constructor({ participant, position }) {
    this.prefix = participant && `silver/${participant}/${position}/`;
  }

  get(name) {
    return this.prefix ? saved.get(this.prefix + name) : null;
  }

  set(name, value) {
    if (this.prefix) saved.set(this.prefix + name, value);
  }

  /** Forget one value, or without a name all of the step's. */
  forget(name = "") {
    if (this.prefix) saved.forget(this.prefix + name);
  }
}

const isTickable = (field) => field.type === "radio" || field.type === "checkbox";

/** Put back what was typed or chosen in the form before a reload, and keep each change from now on. */
function keepDraft(form, memory) {
  const fields = [...form.elements].filter((field) => field.name && "value" in field);
  const stateOf = (field) => (isTickable(field) ? field.checked : field.value);
  // Only fields that were touched are kept: a slider has a value before anyone moves it.
  const draft = memory.get("draft") ?? {};
  fields.forEach((field, index) => {
    if (!(index in draft) || draft[index] === false) return;
    field[isTickable(field) ? "checked" : "value"] = draft[index];
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  });
  form.addEventListener("input", ({ target }) => {
    fields.forEach((field, index) => {
      if (field === target || isTickable(field)) draft[index] = stateOf(field);
    });
    memory.set("draft", draft);
  });
}

/** Ask for a missing answer in the study's language. The built-in message would be in the browser's. */
function askInOurWords(form) {
  form.addEventListener("invalid", ({ target }) => {
    if (!target.validity.valueMissing || target.validity.customError) return;
    target.setCustomValidity(say("Please answer this question."));
    form.addEventListener("input", () => target.setCustomValidity(""), { once: true, capture: true });
  }, true);
}
