/** On the researcher's pages, stops two kinds of click that would act on something other than what was meant. */
const BUTTONS = ':is([data-testid="stButton"], [data-testid="stDownloadButton"], [data-testid="stFormSubmitButton"]) button';
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 4;

/** The first click of a double one can redraw the page, and leave another row's button under the pointer. */
function strayed(first, second) {
  const near = Math.hypot(second.x - first.x, second.y - first.y) <= DOUBLE_CLICK_PIXELS;
  // `detail` counts the clicks by the system's own setting, and is 0 for a key press.
  const soon = second.detail > 1 || (second.detail === 1 && second.time - first.time < DOUBLE_CLICK_MS);
  return near && soon && second.button !== first.button;
}

/** Streamlit shows a number that is out of range in red, but keeps the last good one, which a button would use. */
function refusedNumber(button) {
  const scope = button.closest('[role="dialog"]') ?? document;
  return scope.querySelector('[data-testid="stNumberInput"] input[aria-invalid="true"]');
}

function pointOut(input) {
  input.closest("details:not([open])")?.querySelector("summary").click();
  input.scrollIntoView({ block: "center" });
  input.focus();
  const reason = document.getElementById(input.getAttribute("aria-describedby"))?.textContent ?? "";
  const note = document.querySelector(".refused-click") ?? document.body.appendChild(document.createElement("div"));
  Object.assign(note, { className: "refused-click", role: "alert" });
  note.textContent = `Nothing was done. ${input.ariaLabel}: ${reason.replace(/^Error: /, "")}`;
  input.addEventListener("input", () => note.remove(), { once: true });
  input.addEventListener("blur", () => note.remove(), { once: true });
}

export default function () {
  if (window.silverClicksGuarded) return;
  window.silverClicksGuarded = true;
  let last = null;
  const guard = (event) => {
    const button = event.target.closest?.(BUTTONS);
    if (!button) return;
    const click = { button, x: event.clientX, y: event.clientY, time: event.timeStamp, detail: event.detail };
    const refused = refusedNumber(button);
    if (refused) pointOut(refused);
    if (refused || (last && strayed(last, click))) event.stopPropagation();
    else last = click;
  };
  // In the capture phase, so that it runs before Streamlit's own handlers.
  window.addEventListener("click", guard, true);
}
