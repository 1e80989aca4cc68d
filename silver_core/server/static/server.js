const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 15000;
const TIMEOUT_MS = 20000;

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

function requestOptions(body, headers) {
  if (!body) return { headers, cache: "no-store" };
  return { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body: JSON.stringify(body) };
}

/**
 * Ask until the server answers, waiting twice as long each time: a fixed interval would swamp a slow server.
 * `onTrouble(message, retryNow)` is called after each failure. Addresses are relative, for a proxy's path prefix.
 */
async function ask(path, body, onTrouble, read = (response) => response.json(), headers = {}) {
  for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    let message = say("The connection was lost.");
    try {
      const options = { ...requestOptions(body, headers), signal: AbortSignal.timeout(TIMEOUT_MS + 4 * wait) };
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
 * Every request names whom this tab shows, since other tabs may show other people. The name is kept in the tab's
 * history entry, which a reload keeps and a newly opened link does not.
 */
function liveServer(query, onTrouble) {
  const study = encodeURIComponent(query.get("study") || "-");
  const link = new URLSearchParams([...query].filter(([name]) => ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"].includes(name)));
  let participant = history.state?.participant ?? "";
  const who = () => ({ "Silver-Tab": new URLSearchParams([["participant", participant], ...link]).toString() });
  const call = (route, body, read) => ask(`api/${study}/${route}`, body, onTrouble, read, who());
  const blob = (route) => call(route, null, (response) => response.blob());
  return {
    async step(first) {
      if (first && (!participant || participant === first.participant)) return first;
      // Streamlit's page cannot set the cookie, and may have been opened without the study's link.
      if (!first) await fetch(`join/${study}?${link}`, { redirect: "manual" }).catch(() => {});
      return call("step");
    },
    showing(screen) {
      if (screen.reason === "withdrawn") saved.forget(`silver/${participant}/`);
      if (!screen.participant || screen.participant === history.state?.participant) return;
      participant = screen.participant;
      history.replaceState({ ...history.state, participant }, "");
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
