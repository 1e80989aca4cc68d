// A moment of the game. Where the server sends the second before it too, that plays first, and the moment stays.

const SCENE_MS = 1000;
const SCENE_WIDTH = 640;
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
  outlined(pen, "#fff", 5, () => pen.arc(x, y, radius, 0, 2 * Math.PI));
  if (!(arrow in ARROW_WAYS)) return;
  const [across, down] = ARROW_WAYS[arrow];
  const at = (along, aside) => [x + across * along - down * aside, y + down * along + across * aside];
  outlined(pen, "#3dff6e", 9, () => {
    pen.moveTo(...at(radius + 6, 0));
    pen.lineTo(...at(radius + 48, 0));
    pen.moveTo(...at(radius + 30, -16));
    pen.lineTo(...at(radius + 48, 0));
    pen.lineTo(...at(radius + 30, 16));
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
