const DOUBLE_CLICK_MS = 700;

const newNonce = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The running study: it asks the server for the current step, draws it, and sends the answer. */
class Study {
  constructor(css) {
    const query = new URLSearchParams(location.search);
    const onTrouble = (message, retryNow) => this.trouble(message, retryNow);
    this.preview = query.has("preview");
    this.server = (this.preview ? previewServer : liveServer)(query, onTrouble);
    this.progress = h("progress", { max: 1, value: 0, "aria-label": "Progress", hidden: true });
    this.withdraw = h("button", { type: "button", class: "quiet", hidden: true, onclick: () => this.confirmWithdrawal() }, "Withdraw");
    this.banner = h("div", { class: "banner", role: "alert" });
    this.main = h("main");
    this.mount(css, h("header", {}, h("span", {}, this.preview && "Preview: nothing is stored"), this.progress, this.withdraw));
    addEventListener("pageshow", (event) => event.persisted && this.resume());
    this.resume();
  }

  /** A modal dialog outside Streamlit's tree, so that its reruns and its connection notice cannot disturb a trial. */
  mount(css, header) {
    const dialog = h("dialog", { "aria-label": "Study", closedby: "none" }, header, this.banner, this.main);
    const host = document.body.appendChild(h("div"));
    host.attachShadow({ mode: "open" }).append(h("style", {}, css), dialog);
    // Streamlit's notice makes everything else inert and swallows its clicks, except what has this mark.
    for (const element of [host, dialog]) element.setAttribute("data-react-aria-top-layer", "true");
    dialog.addEventListener("close", () => dialog.showModal());
    dialog.addEventListener("mousedown", (event) => this.noteDoubleClick(event));
    // Streamlit has single-key shortcuts, and blocks scrolling while its notice is up.
    for (const type of ["keydown", "keyup", "keypress", "wheel", "focusin"]) host.addEventListener(type, (event) => event.stopPropagation());
    document.querySelector("meta[name=viewport]")?.setAttribute("content", "width=device-width, initial-scale=1");
    dialog.showModal();
  }

  storageKey(kind) {
    return this.step.participant && `silver/${this.step.participant}/${this.step.position}/${kind}`;
  }

  show(content, { timed = false } = {}) {
    this.exposure?.abandon();
    this.withdraw.hidden = timed || !this.step.participant;
    this.main.replaceChildren(content);
    this.main.scrollTop = 0;
    content.querySelector("h1").focus({ preventScroll: true });
  }

  expose(content, options) {
    this.show(content, options);
    this.exposure = new Exposure(this.storageKey("tallies"));
  }

  async draw(step) {
    this.step = step;
    this.progress.hidden = step.progress === undefined;
    this.progress.value = step.progress ?? 0;
    const unsent = step.participant && saved.get(this.storageKey("answer"));
    if (unsent) return this.draw(await this.deliver(unsent));
    await SCREENS[step.screen](step, this);
  }

  /** Run one exchange with the server, and draw the step that comes back. Clicks meanwhile do nothing. */
  async request(exchange) {
    if (this.busy) return;
    this.busy = true;
    this.main.setAttribute("aria-busy", "true");
    try {
      await this.draw(await exchange());
      this.banner.replaceChildren();
    } catch (error) {
      if (!(error instanceof Refusal)) return this.trouble("Something went wrong.", () => location.reload());
      if (error.status === 422 && this.main.firstChild) return this.banner.replaceChildren(error.message);
      this.banner.replaceChildren();
      await this.draw({ screen: "notice", title: "The study cannot go on from here", text: error.message });
    } finally {
      this.busy = false;
      this.main.removeAttribute("aria-busy");
    }
  }

  resume() {
    this.request(() => this.server.step());
  }

  answer(event, values, extra = {}) {
    if (this.busy) return;
    const answer = { position: this.step.position, nonce: newNonce(), values, ...this.exposure.finish(event), ...extra };
    // Another tab may hold an earlier answer that it has not been able to send.
    const first = (this.step.participant && saved.get(this.storageKey("answer"))) || answer;
    this.last = { answer: first, at: event.timeStamp, done: this.request(() => this.deliver(first)) };
  }

  /** The answer is kept in the browser until the server has confirmed or refused it. */
  async deliver(answer) {
    this.sending = { answer, key: this.storageKey("answer"), failed: false };
    const { key } = this.sending;
    if (key) saved.set(key, answer);
    try {
      const next = await this.server.answer(answer);
      if (key) saved.forget(this.storageKey(""));
      return next;
    } catch (refusal) {
      if (key && refusal.status === 422) saved.forget(key);
      throw refusal;
    } finally {
      this.sending = null;
    }
  }

  trouble(message, retryNow) {
    const { sending } = this;
    if (sending && !sending.failed) {
      sending.failed = true;
      sending.answer.disconnections = Math.max(1, sending.answer.disconnections);
      if (sending.key) saved.set(sending.key, sending.answer);
    }
    const state = sending ? "Your answer is not saved yet. Keep this page open: we will keep trying." : "Please try again.";
    this.banner.replaceChildren(`${message} ${state} `, button("Try now", retryNow, ""));
  }

  /** A second click is sent as the repeat that it is. The server refuses it, and counts it with the answer. */
  noteDoubleClick(event) {
    const { last } = this;
    if (!last || event.detail < 2 || event.timeStamp - last.at > DOUBLE_CLICK_MS) return;
    this.last = null;
    last.done.then(() => this.step.position !== last.answer.position && this.server.answer({ ...last.answer, nonce: newNonce() }));
  }

  confirmWithdrawal() {
    if (this.busy) return;
    const { participant } = this.step;
    const erase = () => this.request(() => this.server.withdraw().finally(() => saved.forget(`silver/${participant}/`)));
    const step = { title: "Withdraw from the study?", text: "All your answers will be erased. This cannot be undone." };
    this.show(page(step, buttons(button("Go back to the study", () => this.resume()), button("Withdraw and erase my answers", erase, ""))));
  }
}

export default function ({ data }) {
  window.silverStudy ??= new Study(data.css);
}
