/** The researcher's tree. The drawing is rebuilt only when it changes, so a new lit path keeps the zoom. */
export default function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector(".frame") ?? parentElement.appendChild(h("div", { class: "frame" }));
  frame.style.height = `${data.height}px`;
  if (frame.source !== data.svg) {
    frame.source = data.svg;
    const svg = new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement;
    frame.replaceChildren(zoomPane(svg, svg.viewBox.baseVal.width, svg.viewBox.baseVal.height));
  }
  frame.onclick = (event) => {
    const leaf = event.target.closest(".leaf");
    if (leaf) setTriggerValue("leaf", Number(leaf.id.slice(1)));
  };
  frame.classList.toggle("tracing", data.lit.length > 0);
  for (const part of frame.querySelectorAll(".node, .edge")) {
    part.classList.toggle("lit", data.lit.includes(Number(part.id.slice(1))));
  }
}
