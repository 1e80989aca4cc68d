// An explanation's blocks, as a participant sees them. Media are decoded beforehand, so all appears in one frame.

const POINTS_PER_PIXEL = 3 / 4;
const PLAY_SYMBOL = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 160 160'><path d='M0 0h160v160H0z' fill='#30343c'/><path d='M66 58l38 22-38 22z' fill='#fff'/></svg>";

/** Safari on iOS loads no frame until a clip is played, so the poster is a play symbol until the first frame arrives. */
function silentVideo(file, label, controls = false) {
  const poster = `data:image/svg+xml,${encodeURIComponent(PLAY_SYMBOL)}`;
  const video = h("video", { src: URL.createObjectURL(file), poster, controls, playsinline: true, preload: "auto", "aria-label": label });
  video.muted = true;
  video.addEventListener("loadeddata", () => {
    const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
    const pen = canvas.getContext("2d");
    pen.drawImage(video, 0, 0);
    const isBlank = pen.getImageData(0, 0, canvas.width, canvas.height).data.every((value, index) => value === 0 || index % 4 === 3);
    if (!isBlank) video.poster = canvas.toDataURL();
  }, { once: true });
  return video;
}

async function decoded(source, alt) {
  // As an image, a drawing can run no script, whoever made the study.
  const image = h("img", { src: source, alt, draggable: "false" });
  await image.decode();
  return image;
}

const captioned = (kind, medium, caption) => h("figure", { class: kind }, medium, caption && h("figcaption", {}, caption));

function barCell(bars, index) {
  const least = Math.min(0, ...bars);
  const percent = (length) => `${(100 * length) / (Math.max(0, ...bars) - least || 1)}%`;
  const bar = h("span", { class: bars[index] < 0 && "against" });
  bar.style.marginInlineStart = percent(Math.min(bars[index], 0) - least);
  bar.style.width = percent(Math.abs(bars[index]));
  return h("td", { class: "bar" }, bar);
}

/** A flowchart as nested lists, which need no width. */
function outline(chart, index, answer) {
  const { subject, comparison, yes, no, colour } = chart.boxes[index];
  const box = h("span", { class: `${yes === null ? "leaf" : "ask"} ${chart.lit.includes(index) ? "lit" : ""}` }, `${subject} ${comparison}`.trim(), yes !== null && "?");
  if (yes === null) Object.assign(box.style, { borderColor: colour, backgroundColor: chart.lit.includes(index) ? "" : `${colour}33` });
  const [, yesWord, noWord] = chart.signposts;
  const below = yes !== null && h("ul", {}, outline(chart, yes, yesWord), outline(chart, no, noWord));
  return h("li", {}, h("b", {}, answer, ":"), " ", box, below);
}

const BLOCKS = {
  text: ({ text, style, points }) =>
    h("div", { class: "text" },
      text && h(style === "heading" ? "h2" : "p", { class: style }, text),
      points.length > 0 && h("ul", {}, points.map((point) => h("li", {}, point)))),

  table({ header, rows, bars, marked, prose }) {
    const line = ([first, ...rest], index) =>
      h("tr", { class: marked.includes(index) && "marked" },
        h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell)), bars.length > 0 && barCell(bars, index));
    const head = h("tr", {}, header.map((cell) => h("th", { scope: "col" }, cell)), bars.length > 0 && h("th"));
    return h("table", { class: prose && "phrases" }, h("thead", {}, head), h("tbody", {}, rows.map(line)));
  },

  picture: async ({ source, alt, caption, size }) => captioned(`picture ${size === "large" ? "large" : ""}`, await decoded(source, alt), caption),

  async clip({ source, alt, caption }) {
    const file = await (await fetch(source)).blob();
    return captioned("clip", silentVideo(file, alt, true), caption);
  },

  /** The server adds the drawing. Narrow screens and screen readers get the outline. */
  async flowchart(chart) {
    const tree = await decoded(`data:image/svg+xml,${encodeURIComponent(chart.svg)}`, "");
    const [drawnWidth, drawnHeight] = [tree.naturalWidth, tree.naturalHeight].map((pixels) => pixels * POINTS_PER_PIXEL);
    const nested = h("ul", { class: "outline" }, outline(chart, 0, chart.signposts[0]));
    return Object.assign(h("div", { class: "chart" }, zoomPane(tree, drawnWidth, drawnHeight), nested), { drawnWidth });
  },

  row: async ({ blocks }) => h("div", { class: "row" }, await drawBlocks(blocks)),
};

const drawBlocks = (blocks) => Promise.all(blocks.map((block) => BLOCKS[block.block](block)));
