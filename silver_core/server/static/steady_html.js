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

function merge(shown, fresh) {
  const spare = [...shown.childNodes];
  const wanted = [...fresh.childNodes];
  const unchanged = wanted.map((node) => takeFrom(spare, (old) => markupOf.get(old) === markupOf.get(node)));
  const children = wanted.map((node, index) => {
    if (unchanged[index]) return unchanged[index];
    const alike = openingTag(node) && takeFrom(spare, (old) => openingTag(old) === openingTag(node));
    return alike ? merge(alike, node) : node;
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
