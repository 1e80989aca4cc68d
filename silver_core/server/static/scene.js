// A moment of the game. Where the server sends the second before it too, that plays first, and the moment stays.

const SCENE_MS = 1000;
const SCENE_WIDTH = 640;
const RING_ARC = 0.6;
const ARROW_OFFSET = 28;
const ARROW_WAYS = { "↑": [0, -1], "→": [1, 0], "↓": [0, 1], "←": [-1, 0] };

/** A white line with a dark edge, which shows on any game. */
function outlined(pen, colour, width, trace) {
  for (const [style, extra] of [["#000", 5], [colour, 0]]) {
    Object.assign(pen, { strokeStyle: style, lineWidth: width + extra, lineCap: "round", lineJoin: "round" });
    pen.beginPath();
    trace();
    pen.stroke();
  }
}

/** A ring round the agent's figure, the way that it came, and its move if the step tells that. */
function markPlayer(pen, { trail, arrow }) {
  const points = trail.map(([x, y]) => [x * pen.canvas.width, y * pen.canvas.height]);
  const [x, y] = points.at(-1);
  const radius = 36;
  const outside = points.filter(([pointX, pointY]) => Math.hypot(pointX - x, pointY - y) > radius);
  outlined(pen, "#fff", 6, () => outside.forEach((point) => pen.lineTo(...point)));
  // The ring has a gap on each side, and the arrow runs beside the path, so that neither covers what lies ahead.
  for (const corner of [1, 3, 5, 7].map((eighth) => (eighth * Math.PI) / 4)) {
    outlined(pen, "#fff", 5, () => pen.arc(x, y, radius, corner - RING_ARC / 2, corner + RING_ARC / 2));
  }
  if (!(arrow in ARROW_WAYS)) return;
  const [across, down] = ARROW_WAYS[arrow];
  const inward = across * (pen.canvas.height / 2 - y) - down * (pen.canvas.width / 2 - x) >= 0 ? 1 : -1;
  const at = (along, aside) => {
    const offset = aside + inward * ARROW_OFFSET;
    return [x + across * along - down * offset, y + down * along + across * offset];
  };
  outlined(pen, "#3dff6e", 7, () => {
    pen.moveTo(...at(radius + 6, 0));
    pen.lineTo(...at(radius + 48, 0));
    pen.moveTo(...at(radius + 34, -10));
    pen.lineTo(...at(radius + 48, 0));
    pen.lineTo(...at(radius + 34, 10));
  });
}

/** The element has a method `play`, for when it appears. */
async function drawScene(scene, caption) {
  const strip = await decoded(scene.picture);
  const frameWidth = strip.naturalWidth / scene.frames;
  const height = Math.round((SCENE_WIDTH * strip.naturalHeight) / frameWidth);
  const canvas = h("canvas", { class: "frame", width: SCENE_WIDTH, height, role: "img", "aria-label": say("The game at this moment") });
  const pen = canvas.getContext("2d");
  pen.imageSmoothingEnabled = frameWidth > SCENE_WIDTH / 2;
  const last = scene.frames - 1;
  let timer;

  function show(frame) {
    pen.drawImage(strip, frame * frameWidth, 0, frameWidth, strip.naturalHeight, 0, 0, SCENE_WIDTH, height);
    if (frame === last && scene.trail.length > 0) markPlayer(pen, scene);
    clearTimeout(timer);
    if (frame < last) timer = setTimeout(() => show(frame + 1), SCENE_MS / last);
  }

  show(last);
  const play = () => show(0);
  const replay = last > 0 && button(say("Replay the last second"), play, "replay");
  return Object.assign(h("div", { class: "moment" }, canvas, caption && h("b", {}, caption), replay), { play });
}
