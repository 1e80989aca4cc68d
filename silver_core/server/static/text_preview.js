/** One of a study's texts, drawn by the participant's own code and styles. */
export default function ({ data, parentElement }) {
  replacements = new Map(Object.entries(data.words ?? {}));
  const sheet = h("div", { class: "sheet", lang: data.language, dir: data.direction }, page(data));
  parentElement.querySelector(".sheet")?.remove();
  parentElement.append(sheet);
}
