/** HTML that is changed in place. Whatever stays the same keeps its node: a clip plays on, and the page does not jump. */
const markupOf = new WeakMap();

/** As the server sent it, which a reader's opening of a `details` does not change. */
function remember(node) {
  markupOf.set(node, node.outerHTML ?? node.textContent);
  node.childNodes.forEach(remember);
}

function takeFrom(nodes, test) {
  const index = nodes.findIndex(test);
  return index < 0 ? null : nodes.splice(index, 1)[0];
}

function openingTag(node) {
  return node.nodeType === Node.ELEMENT_NODE ? markupOf.get(node).split(">", 1)[0] : null;
}

/** From the closest to the loosest. The second knows a card by its heading, wherever it has moved to. */
const LIKENESSES = [
  (node) => markupOf.get(node),
  (node) => node.firstElementChild && openingTag(node) + markupOf.get(node.firstElementChild),
  openingTag,
];

function merge(shown, fresh) {
  const spare = [...shown.childNodes];
  const wanted = [...fresh.childNodes];
  const kept = [];
  for (const likeness of LIKENESSES) {
    wanted.forEach((node, index) => {
      if (likeness(node)) kept[index] ??= takeFrom(spare, (old) => likeness(old) === likeness(node));
    });
  }
  const children = wanted.map((node, index) => {
    const old = kept[index];
    return !old ? node : markupOf.get(old) === markupOf.get(node) ? old : merge(old, node);
  });
  spare.forEach((node) => node.remove());
  children.forEach((node, index) => shown.childNodes[index] === node || shown.insertBefore(node, shown.childNodes[index]));
  markupOf.set(shown, markupOf.get(fresh));
  return shown;
}

export default function ({ data, parentElement }) {
  let frame = parentElement.querySelector(":scope > .steady");
  frame ??= parentElement.appendChild(Object.assign(document.createElement("div"), { className: "steady" }));
  if (frame.source === data.html) return;
  frame.source = data.html;
  const template = Object.assign(document.createElement("template"), { innerHTML: data.html });
  remember(template.content);
  merge(frame, template.content);
}
