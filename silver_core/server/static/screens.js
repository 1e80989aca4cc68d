// Each screen takes the step that the server sent and the running study, and draws itself with study.show.

const paragraphs = (text = "") => text.split(/\n\s*\n/).filter(Boolean).map((paragraph) => h("p", {}, paragraph));
const heading = (text) => h("h1", { tabindex: -1 }, text);
const page = (step, ...rest) => h("div", { class: "page" }, heading(step.title), textOf(step), ...rest);
const button = (text, onclick, kind = "primary") => h("button", { type: "button", class: kind, onclick }, text);
const buttons = (...children) => h("div", { class: "buttons" }, ...children);

/** The server makes `html` from the researcher's Markdown, with any HTML that was typed there escaped. */
function textOf(step) {
  return step.html ? Object.assign(h("div", { class: "prose" }), { innerHTML: step.html }) : paragraphs(step.text);
}

function largerWindowRequest(width, height) {
  const wider = innerWidth < width && say("It is {own} pixels wide, and this study needs {needed}.", { own: innerWidth, needed: width });
  const taller = innerHeight < height && say("It is {own} pixels high, and this study needs {needed}.", { own: innerHeight, needed: height });
  const remedy = say("Please enlarge the window, zoom out, or open your study link on a computer.");
  return [heading(say("This window is too small")), h("p", {}, wider, " ", taller), h("p", {}, remedy)];
}

const withValue = (label, value) => [label, " ", h("b", { dir: "ltr" }, value)];

/** The code that a last screen gives, if any, and the link that takes it to Prolific. */
function wayBack(step) {
  if (!step.code) return [];
  const link = h("a", { class: "primary", href: step.exit }, say("Return to Prolific"));
  return [h("p", {}, withValue(say("Your completion code is"), step.code)), buttons(link)];
}

const SCREENS = {
  notice: (step, study) => study.show(page(step, wayBack(step))),

  consent(step, study) {
    const decide = (agreed) => () => study.request(() => study.server.consent(agreed, step.version));
    const form = page(step, buttons(button(say("I agree to take part"), decide(true)), button(say("I do not agree"), decide(false), "")));
    study.show(form);
    // Longer lines are better than buttons that are out of sight.
    form.classList.toggle("long", study.main.scrollHeight > study.main.clientHeight);
  },

  form: (step, study) => study.expose(page(step, formFor(step, study, step.items.map(question)))),

  end(step, study) {
    const erasing = say("Your answers are saved. To have them erased later, give the researcher this reference:");
    study.show(page(step, wayBack(step), step.participant && h("p", { class: "small" }, withValue(erasing, step.participant))));
  },
};
