/** Scrolls to the first of some keyed elements that the page holds, and outlines it for a moment. */
const LOOK_EVERY_MS = 60;
const MOST_LOOKS = 100;

// Streamlit gives an element with a key this class.
const withKey = (key) => document.querySelector(`.st-key-${key.replace(/[^a-zA-Z0-9_-]/g, "-")}`);
const isDrawn = () => document.querySelector('[data-test-script-state="notRunning"]') && !document.querySelector('[data-testid="stSkeleton"]');

function pointOut(element, focus) {
  element.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? "start" : "center" });
  const outline = { outline: "3px solid #e69f00", outlineOffset: "4px", borderRadius: "4px" };
  element.animate([outline, { ...outline, offset: 0.7 }, { ...outline, outline: "3px solid transparent" }], 3000);
  if (!focus) return;
  const control = element.querySelector("textarea, input:checked") ?? element.querySelector('input, [data-testid="stButton"] button');
  control?.focus({ preventScroll: true });
  if (control?.matches("textarea")) control.setSelectionRange(control.value.length, control.value.length);
}

export default function ({ data, parentElement }) {
  if (parentElement.pointed) return;
  parentElement.pointed = true;
  let looks = 0;
  const timer = setInterval(() => {
    const element = isDrawn() && data.keys.map(withKey).find(Boolean);
    if (element || ++looks > MOST_LOOKS) clearInterval(timer);
    if (element) pointOut(element, data.focus);
  }, LOOK_EVERY_MS);
}
