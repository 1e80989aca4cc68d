const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 15000;
const TIMEOUT_MS = 20000;

/** localStorage, which outlives a reload. Where a browser forbids it, the study still runs. */
const saved = {
  get(key) {
    try { return JSON.parse(localStorage.getItem(key)); } catch { return null; }
  },
  set(key, value) {
    try { localStorage.setItem(key, JSON.stringify(value)); } catch { /* kept in memory until it is sent */ }
  },
  forget(prefix) {
    try { Object.keys(localStorage).filter((key) => key.startsWith(prefix)).forEach((key) => localStorage.removeItem(key)); } catch { /* nothing was kept */ }
  },
};

/** A request that the server understood and will never accept. */
class Refusal extends Error {}

/**
 * Ask until the server answers, waiting twice as long each time: a fixed interval would swamp a slow server.
 * `onTrouble(message, retryNow)` is called after each failure. Addresses are relative, for a proxy's path prefix.
 */
async function ask(path, body, onTrouble, read = (response) => response.json()) {
  for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    let message = "The connection was lost.";
    try {
      const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
      const response = await fetch(path, { ...post, cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS + 4 * wait) });
      if (response.ok || response.status === 409) return await read(response);
      message = (await response.json()).error;
      if (response.status < 500 && response.status !== 429) throw Object.assign(new Refusal(message), { status: response.status });
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    await new Promise((retryNow) => {
      onTrouble(message, retryNow);
      addEventListener("online", retryNow, { once: true });
      setTimeout(retryNow, wait * (0.75 + Math.random() / 2));
    });
  }
}

function liveServer(query, onTrouble) {
  const root = `api/${encodeURIComponent(query.get("study") || "-")}`;
  const prolific = { prolific_pid: query.get("PROLIFIC_PID"), prolific_study: query.get("STUDY_ID"), prolific_session: query.get("SESSION_ID") };
  return {
    step: () => ask(`${root}/step`, null, onTrouble),
    consent: (agreed, version) => ask(`${root}/consent`, { agreed, version, ...(agreed && prolific) }, onTrouble),
    answer: (answer) => ask(`${root}/answer`, answer, onTrouble),
    withdraw: () => ask(`${root}/withdraw`, {}, onTrouble),
    clip: (side) => ask(`${root}/clip/${side}`, null, onTrouble, (response) => response.blob()),
    media: (slot) => ask(`${root}/media/${slot}`, null, onTrouble, (response) => response.blob()),
  };
}

/** The researcher's preview keeps its answers in this tab alone. */
function previewServer(query, onTrouble) {
  const root = `research/${encodeURIComponent(query.get("study") || "-")}`;
  const walk = { arm: Number(query.get("preview")) || 0, consented: false, answers: [] };
  const step = () => ask(`${root}/preview`, walk, onTrouble);
  return {
    step,
    consent: (agreed) => ((walk.consented = agreed), step()),
    answer: ({ position, values }) => (position === walk.answers.length && walk.answers.push(values), step()),
    clip: (side) => ask(`${root}/clip/${side}`, walk, onTrouble, (response) => response.blob()),
    media: (slot) => ask(`${root}/media/${slot}`, walk, onTrouble, (response) => response.blob()),
  };
}
