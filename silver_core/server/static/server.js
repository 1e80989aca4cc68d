const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 15000;
const TIMEOUT_MS = 20000;
const PROLIFIC_PARAMETERS = ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"];

/** A request that the server understood and will never accept. */
class Refusal extends Error {}

/** A request that the participant no longer waits for. */
class Interruption extends Error {}

const waiting = new Set();

/** End every `ask` that is under way, with an Interruption. */
function interruptRequests() {
  for (const interrupt of waiting) interrupt(new Interruption());
}

function unlessInterrupted(promise) {
  return new Promise((resolve, reject) => {
    waiting.add(reject);
    promise.then(resolve, reject).finally(() => waiting.delete(reject));
  });
}

/** As `AbortSignal.timeout`, which Safari lacks before version 16. */
function timeoutSignal(ms) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
}

function requestOptions(body, headers) {
  if (!body) return { headers, cache: "no-store" };
  return { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body: JSON.stringify(body) };
}

/**
 * Retry until the server answers, with exponential backoff: a fixed interval would swamp a slow server.
 * `onTrouble(message, retryNow)` is called after each failure. Addresses are relative, for a proxy's path prefix.
 */
async function ask(path, body, onTrouble, read = (response) => response.json(), headers = {}) {
  for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    let message = say("The connection was lost.");
    try {
      const options = { ...requestOptions(body, headers), signal: timeoutSignal(TIMEOUT_MS + 4 * wait) };
      const response = await unlessInterrupted(fetch(path, options));
      if (response.ok || response.status === 409) return await unlessInterrupted(read(response));
      message = (await response.json()).error;
      if (response.status < 500 && response.status !== 429) throw Object.assign(new Refusal(message), { status: response.status });
    } catch (error) {
      if (error instanceof Refusal || error instanceof Interruption) throw error;
    }
    await unlessInterrupted(new Promise((retryNow) => {
      onTrouble(message, retryNow);
      addEventListener("online", retryNow, { once: true });
      setTimeout(retryNow, wait * (0.75 + Math.random() / 2));
    }));
  }
}

/**
 * Whom this page is for. The page's history entry holds their pseudonym, so a reload keeps it and a new link does not.
 * The tab remembers whom it was last opened for, so that Back cannot lead one person into another's session.
 */
class PageOwner {
  constructor(study, prolificId) {
    this.key = `silver/tab/${study}`;
    this.prolificId = prolificId;
    this.participant = history.state?.participant;
    if (this.participant === undefined) this.takeTab("");
  }

  /** `participant` is empty before consent. */
  takeTab(participant) {
    this.participant = participant;
    history.replaceState({ ...history.state, participant }, "");
    try { sessionStorage.setItem(this.key, JSON.stringify([this.prolificId, participant])); } catch { /* storage is forbidden */ }
  }

  hasLostTab() {
    try {
      const [prolificId, participant] = JSON.parse(sessionStorage.getItem(this.key));
      return prolificId !== this.prolificId || Boolean(participant && this.participant && participant !== this.participant);
    } catch {
      return false;
    }
  }
}

/** Every request names whom this page is for, since other tabs of the browser may show other people. */
function liveServer(query, onTrouble) {
  const study = encodeURIComponent(query.get("study") || "-");
  const inCapitals = [...query].map(([name, value]) => [name.toUpperCase(), value]);
  const link = new URLSearchParams(inCapitals.filter(([name]) => PROLIFIC_PARAMETERS.includes(name)));
  const owner = new PageOwner(study, link.get("PROLIFIC_PID"));
  const who = () => ({ "Silver-Tab": new URLSearchParams([["participant", owner.participant], ...link]).toString() });
  const checkOwner = () => {
    if (owner.hasLostTab()) throw new Refusal(say("This page is from an earlier session in this tab. Press your browser's Forward button, or open your own study link again."));
  };
  const call = (route, body, read) => {
    checkOwner();
    return ask(`api/${study}/${route}`, body, onTrouble, read, who());
  };
  const blob = (route) => call(route, null, (response) => response.blob());
  return {
    async step(first) {
      checkOwner();
      if (first && (!owner.participant || owner.participant === first.participant)) return first;
      // Streamlit's page cannot set the cookie, and may have been opened without the study's link.
      if (!first) await fetch(`join/${study}?${link}`, { redirect: "manual" }).catch(() => {});
      return call("step");
    },
    showing(screen) {
      if (["withdrawn", "erased"].includes(screen.reason)) saved.forget(`silver/${owner.participant}/`);
      if (screen.participant && screen.participant !== history.state?.participant) owner.takeTab(screen.participant);
    },
    consent: (agreed, version) => call("consent", { agreed, version, ...(agreed && windowSize()) }),
    seen: (sighting) => fetch(`api/${study}/seen`, { ...requestOptions(sighting, who()), keepalive: true }).catch(() => {}),
    answer: (answer) => call("answer", answer),
    withdraw: () => call("withdraw", {}),
    clip: (side) => blob(`clip/${side}`),
    media: (slot) => blob(`media/${slot}`),
  };
}

/** The researcher's preview keeps its answers in this tab alone. */
function previewServer(query, onTrouble) {
  const root = `research/${encodeURIComponent(query.get("study") || "-")}`;
  const walk = { arm: Number(query.get("preview")) || 0, start: Number(query.get("step")) || 0, consented: query.has("step"), answers: [] };
  const step = () => ask(`${root}/preview`, walk, onTrouble);
  return {
    step,
    consent: (agreed) => ((walk.consented = agreed), step()),
    answer: ({ position, values }) => (position === walk.start + walk.answers.length && walk.answers.push(values), step()),
    clip: (side) => ask(`${root}/clip/${side}`, walk, onTrouble, (response) => response.blob()),
    media: (slot) => ask(`${root}/media/${slot}`, walk, onTrouble, (response) => response.blob()),
  };
}
