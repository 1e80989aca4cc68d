/** A pane that fits a drawing, with buttons and Ctrl+wheel to zoom, and dragging or arrow keys to pan. */
function zoomPane(drawing, naturalWidth, naturalHeight) {
  const scroller = h("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": say("Decision tree") }, drawing);
  let zoom = 1;

  function resize(factor = 1) {
    const centreX = (scroller.scrollLeft + scroller.clientWidth / 2) / scroller.scrollWidth;
    const centreY = (scroller.scrollTop + scroller.clientHeight / 2) / scroller.scrollHeight;
    zoom = Math.min(12, Math.max(1, zoom * factor));
    const fit = Math.min((scroller.offsetWidth - 4) / naturalWidth, (scroller.offsetHeight - 4) / naturalHeight, 1.5);
    drawing.style.width = `${naturalWidth * fit * zoom}px`;
    drawing.style.height = `${naturalHeight * fit * zoom}px`;
    scroller.scrollLeft = centreX * scroller.scrollWidth - scroller.clientWidth / 2;
    scroller.scrollTop = centreY * scroller.scrollHeight - scroller.clientHeight / 2;
  }

  scroller.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse") scroller.scrollBy(-event.movementX, -event.movementY);
  });
  scroller.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    resize(event.deltaY < 0 ? 1.15 : 1 / 1.15);
  });
  const button = (text, label, factor) => h("button", { type: "button", "aria-label": label, onclick: () => resize(factor) }, text);
  const tools = h("div", { class: "tools" }, button("+", say("Zoom in"), 1.4), button("−", say("Zoom out"), 1 / 1.4), button(say("Fit"), say("Fit the tree"), 0));
  const pane = h("div", { class: "zoom", dir: "ltr" }, scroller, tools);
  new ResizeObserver(() => resize()).observe(pane);
  return pane;
}
