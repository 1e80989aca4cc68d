"""Frames of a game with a move drawn on them, and policy maps, as SVG."""

import base64
import html
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from silver_core.account.records import Axis, Box, Cell, PolicyMap
from silver_core.concepts import Concepts, Move, Sprite
from silver_core.figures.style import action_colour, tint
from silver_core.surrogates.base import number_text

INK, MARK = "#16181d", "#ffe600"
FONT = 'font-family="Helvetica,Arial,sans-serif"'
ARROW_OFFSET = 6.5
RARE_CELL = 0.001
"""A place that has a smaller share of the decisions is left off the map."""
SECOND_MOVE = 0.33
"""A move that is not the usual one is drawn, faintly, if it has this share."""
CELL_WIDTH, CELL_HEIGHT, LEFT, BOTTOM = 50, 44, 84, 62


def _svg(body: Sequence[str], left: float, top: float, width: float, height: float, scale: float = 1) -> bytes:
    size = f'width="{width * scale:g}" height="{height * scale:g}" viewBox="{left:g} {top:g} {width:g} {height:g}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(body)}</svg>'.encode()


def _image(png: bytes) -> tuple[str, int, int]:
    width, height = Image.open(io.BytesIO(png)).size
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    rendering = "pixelated" if width < 200 else "auto"
    image = f'<image href="{source}" width="{width}" height="{height}" style="image-rendering:{rendering}"/>'
    return image, width, height


def _text(words: str, x: float, y: float, size: float, look: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:g}" y="{y:g}" font-size="{size:g}" fill="{INK}" {FONT} {look}>{html.escape(words)}</text>'


def _arrow(points: Sequence[np.ndarray], width: float, colour: str, edge: str, opacity: float = 1) -> str:
    """A line through the points, with a head at the last."""
    along = (points[-1] - points[-2]) / np.linalg.norm(points[-1] - points[-2])
    aside, size = along[::-1] * (1, -1), 1.2 + 1.6 * width
    neck = points[-1] - along * size
    line, head = (
        " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
        for corners in ([*points[:-1], neck], [points[-1], neck + aside * size * 0.7, neck - aside * size * 0.7])
    )
    layers = [
        f'<polyline points="{line}" fill="none" stroke="{paint}" stroke-width="{width + extra:.2f}"/>'
        f'<polygon points="{head}" fill="{paint}" stroke="{paint}" stroke-width="{extra + 0.1}"/>'
        for paint, extra in ((edge, 0.9), (colour, 0))
    ]
    return f'<g opacity="{opacity:g}" stroke-linejoin="round" stroke-linecap="round">{"".join(layers)}</g>'


def _way(move: Move) -> np.ndarray:
    way = np.array(move.direction, float)
    return way / (np.linalg.norm(way) or 1)


def _colour(concepts: Concepts, move: Move) -> str:
    """The colour of the move's leaves in a tree."""
    return action_colour(concepts.actions, concepts.actions.index(move.actions[0]))


def _beside(place: np.ndarray, way: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A step across a way, toward the middle of the frame."""
    aside = way[::-1] * (1, -1)
    return ARROW_OFFSET * (aside if aside @ (np.array(size) / 2 - place) >= 0 else -aside)


def marked_frame(png: bytes, move: Move, player: Sprite | None, boxes: Sequence[Box] = ()) -> bytes:
    """The frame with a ring around the player, an arrow for its move, and the `boxes` outlined."""
    image, width, height = _image(png)
    body = [image]
    for left, top, across, down in boxes:
        place = f'x="{left - 2}" y="{top - 2}" width="{across + 4}" height="{down + 4}"'
        body.append(
            f'<rect {place} rx="2" fill="none" stroke="{MARK}" stroke-width="{1.2 if len(boxes) < 9 else 0.5}"/>'
        )
    if player:
        centre = np.array([player.left + player.width / 2, player.top + player.height / 2])
        radius = max(player.width, player.height) / 2 + 2.5
        ring = f'cx="{centre[0]}" cy="{centre[1]}" r="{radius}"'
        # The ring has a gap on each side, and the arrow runs beside the path, so that neither covers what lies ahead.
        gaps = 'pathLength="360" stroke-dasharray="40 50" stroke-dashoffset="-25"'
        body.append(f'<circle {ring} {gaps} fill="none" stroke="white" stroke-width="1.2"/>')
        if _way(move).any():
            start = centre + _way(move) * radius + _beside(centre, _way(move), (width, height))
            body.append(_arrow([start, start + _way(move) * 13], 2, "white", INK))
    elif _way(move).any():
        centre = np.array([width / 2, height * 0.13])
        body.append(_arrow([centre - _way(move) * 30, centre + _way(move) * 30], 11, INK, "white"))
    return _svg(body, 0, 0, width, height, scale=3 if width < 200 else 1)


def _washed_out(png: bytes) -> bytes:
    """Pale greys, so that no colour of the game passes for an arrow."""
    buffer = io.BytesIO()
    Image.open(io.BytesIO(png)).convert("L").point(lambda shade: 255 - max(shade - 35, 0) * 2 // 5).save(buffer, "PNG")
    return buffer.getvalue()


def _route(cell: Cell, move: Move, heading: Move | None) -> list[np.ndarray]:
    """In from behind and out along the move, keeping to the right, so that opposite routes don't overlap."""
    centre, onward = np.array([cell.across, cell.down], float), _way(move)
    if heading is None:
        return [centre, centre + 8 * onward]
    arriving = _way(heading)
    lane_in, lane_out = (1.9 * way[::-1] * (-1, 1) for way in (arriving, onward))
    corners = [centre + lane_in + lane_out] if not arriving @ onward else [centre + lane_in, centre + lane_out]
    return [centre + lane_in - 6 * arriving, *corners, centre + lane_out + 8 * onward]


def map_of_places(policy_map: PolicyMap, concepts: Concepts, backdrop: bytes | None) -> bytes:
    """An arrow for the usual move at each place, the thicker the more often the agent passes there."""
    moves = {move.name: move for move in concepts.moves if _way(move).any()}
    cells = sorted(policy_map.cells, key=lambda cell: cell.total)
    decisions = sum(cell.total for cell in cells)
    body = ['<rect width="160" height="210" fill="white"/>', *([_image(_washed_out(backdrop))[0]] if backdrop else [])]
    for cell in (cell for cell in cells if cell.total >= RARE_CELL * decisions):
        for name, count in reversed(cell.counts.items()):
            if name in moves and (name == cell.usual or count >= SECOND_MOVE * cell.total):
                often = np.sqrt(count / max(cells[-1].counts.values()))
                route = _route(cell, moves[name], moves.get(cell.heading))
                colour = "#0b4f9e" if name == cell.usual else "#d55e00"
                body.append(_arrow(route, 0.4 + 1.9 * min(often, 1), colour, "white", min(1, 0.25 + 1.5 * often)))
    bottom = min(210, max(cell.down for cell in cells) + 7)
    return _svg(body, 0, 0, 160, bottom, scale=3.2)


def axis_title(axis: Axis, concepts: Concepts) -> str:
    unit = concepts.column(axis.concept).unit
    return f"{axis.concept} ({unit})" if unit and unit not in axis.concept else axis.concept


def _ticks(axis: Axis, concepts: Concepts) -> list[tuple[float, str]]:
    """Places along an axis, in cells, with their labels. A flag's are 0 and 1."""
    if concepts.column(axis.concept).kind == "flag" and axis.edges:
        return [(0.5, "✗"), (1.5, "✓")]
    return [(place, number_text(edge)) for place, edge in enumerate(axis.edges, 1)]


def map_of_concepts(policy_map: PolicyMap, concepts: Concepts, titles: tuple[str, str]) -> bytes:
    """A grid whose cells show the usual move, the deeper in colour the more surely. `titles` name the axes."""
    assert policy_map.axes is not None
    across, down = policy_map.axes
    columns, rows = len(across.edges) + 1, len(down.edges) + 1
    width, height = CELL_WIDTH * 7 / max(columns, 3), CELL_HEIGHT * 7 / max(rows, 3)
    moves = {move.name: move for move in concepts.moves}
    body = [f'<rect width="{LEFT + columns * width + 8}" height="{rows * height + BOTTOM}" fill="white"/>']
    for cell in (cell for cell in policy_map.cells if cell.usual in moves):
        move, share = moves[cell.usual], cell.counts[cell.usual] / cell.total
        x, y = LEFT + cell.across * width, cell.down * height
        fill = tint(_colour(concepts, move), min(0.9, 1.3 - share))
        body.append(f'<rect x="{x + 1:g}" y="{y + 1:g}" width="{width - 2:g}" height="{height - 2:g}" fill="{fill}"/>')
        middle = np.array([x + width / 2, y + height / 2 - 6])
        if _way(move).any():
            body.append(_arrow([middle - 10 * _way(move), middle + 10 * _way(move)], 3.2, INK, "none"))
        else:
            body.append(_text(move.arrow or move.name[:8], middle[0], middle[1] + 6, 18 if move.arrow else 11))
        body.append(_text(f"{share:.0%}", middle[0], middle[1] + 23, 11))
    body += [_text(label, LEFT + place * width, rows * height + 17, 13) for place, label in _ticks(across, concepts)]
    body += [
        _text(label, LEFT - 6, place * height + 4, 13, 'text-anchor="end"') for place, label in _ticks(down, concepts)
    ]
    body.append(_text(titles[0], LEFT + columns * width / 2, rows * height + 45, 15))
    if down.edges:
        body.append(_text(titles[1], -rows * height / 2, 18, 15, 'text-anchor="middle" transform="rotate(-90)"'))
    return _svg(body, 0, 0, LEFT + columns * width + 8, rows * height + BOTTOM)
