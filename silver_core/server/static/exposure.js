/** Resolves with the time just after the next frame is painted. */
function afterPaint() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => {
      const channel = new MessageChannel();
      channel.port1.onmessage = () => resolve(performance.now());
      channel.port2.postMessage(null);
    });
  });
}

/**
 * One exposure to a step: its response-time clock, the time that the tab was hidden, and lost connections.
 * A reload restarts the clock, so earlier appearances, in any tab, are tallied in the step's `memory`.
 */
class Exposure {
  constructor(memory) {
    this.memory = memory;
    this.onset = performance.now();
    this.hiddenMs = 0;
    this.hiddenSince = document.hidden ? this.onset : null;
    this.listening = new AbortController();
    const { signal } = this.listening;
    afterPaint().then((time) => (this.onset = time));
    this.tally("exposures", 1);
    if (!navigator.onLine) this.tally("disconnections", 1);
    addEventListener("offline", () => this.tally("disconnections", 1), { signal });
    addEventListener("pagehide", () => this.abandon(), { signal });
    document.addEventListener("visibilitychange", () => this.noteVisibility(), { signal });
  }

  tallies() {
    return this.memory.get("tallies") || this.own || { exposures: 0, earlier_ms: 0, disconnections: 0 };
  }

  tally(name, amount) {
    this.own = this.tallies();
    this.own[name] += amount;
    this.memory.set("tallies", this.own);
  }

  noteVisibility() {
    if (this.hiddenSince !== null) this.hiddenMs += performance.now() - Math.max(this.hiddenSince, this.onset);
    this.hiddenSince = document.hidden ? performance.now() : null;
  }

  abandon() {
    if (this.listening.signal.aborted) return;
    this.listening.abort();
    this.tally("earlier_ms", Math.round(performance.now() - this.onset));
    this.onAbandoned?.();
  }

  /** Stop the clock. The response time uses the event's time stamp, which a busy page does not delay. */
  finish(event) {
    this.listening.abort();
    const tenths = (ms) => Math.max(0, Math.round(ms * 10) / 10);
    return { ...this.tallies(), rt_ms: tenths(event.timeStamp - this.onset), hidden_ms: tenths(this.hiddenMs) };
  }
}
