/** The study's own words for the current screen, by their English text. */
let replacements = new Map();
const SPOKEN_ATTRIBUTES = ["aria-label", "alt", "title", "placeholder"];

/**
 * A phrase in the study's words, with each {name} filled from `values`.
 * Write the scripts' own phrases as a call with a double-quoted text: that is how the words file finds them.
 */
function say(phrase, values = {}) {
  return (replacements.get(phrase) ?? phrase).replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

/** An element. Children that are strings become text, so nothing that a person typed is ever read as HTML. */
function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const worded = (value) => (typeof value === "string" ? say(value) : value);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (SPOKEN_ATTRIBUTES.includes(name) && typeof value === "string") element.setAttribute(name, say(value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child || child === 0).map(worded));
  return element;
}
