// Each screen takes the step that the server sent and the running study, and draws itself with study.show.

const paragraphs = (text = "") => text.split(/\n\s*\n/).filter(Boolean).map((paragraph) => h("p", {}, paragraph));
const heading = (text) => h("h1", { tabindex: -1 }, text);
const page = (step, ...rest) => h("div", { class: "page" }, heading(step.title), paragraphs(step.text), ...rest);
const button = (text, onclick, kind = "primary") => h("button", { type: "button", class: kind, onclick }, text);
const buttons = (...children) => h("div", { class: "buttons" }, ...children);

const SCREENS = {
  notice: (step, study) => study.show(page(step)),

  consent(step, study) {
    const decide = (agreed) => () => study.request(() => study.server.consent(agreed, step.version));
    study.show(page(step, buttons(button("I agree to take part", decide(true)), button("I do not agree", decide(false), ""))));
  },

  form: (step, study) => study.expose(page(step, formFor(step, study, step.items.map(question)))),

  end(step, study) {
    const exit = step.code && [h("p", {}, "Your completion code is ", h("b", {}, step.code), "."), buttons(h("a", { class: "primary", href: step.exit }, "Return to Prolific"))];
    const code = step.participant && h("p", { class: "small" }, "Your answers are saved. To have them erased later, give the researcher this reference: ", h("b", {}, step.participant));
    study.show(page(step, exit, code));
  },
};
