// A pad to draw on, by pointer or by keyboard.
import { element } from "./elements.js";

const SIZE = 280;
const STEP = 20;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// It starts with `strokes`, which are paths, and adds to them. `ondrawn` gets a PNG after each.
export function drawingPad(name, strokes, ondrawn) {
  const canvas = element("canvas", { width: SIZE, height: SIZE, tabIndex: 0 });
  canvas.ariaLabel = `${name}. Arrow keys move the pen, and draw while Shift is held.`;
  const ink = Object.assign(canvas.getContext("2d"), { lineWidth: 20, lineCap: "round" });
  for (const stroke of strokes) ink.stroke(stroke);

  let pen = [SIZE / 2, SIZE / 2];
  const drawTo = (point) => {
    strokes.push(new Path2D(`M${pen} L${point}`));
    ink.stroke(strokes.at(-1));
    pen = point;
  };
  const pointOf = (event) => [event.offsetX, event.offsetY].map((at) => (at * SIZE) / canvas.clientWidth);
  const finish = () => {
    const png = atob(canvas.toDataURL().split(",")[1]); // toBlob can wait a second for an idle moment
    ondrawn(Uint8Array.from(png, (byte) => byte.charCodeAt()));
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pen = pointOf(event);
    drawTo(pen);
  };
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) drawTo(pointOf(event));
  };
  canvas.onlostpointercapture = finish;
  canvas.onkeydown = (event) => {
    const direction = ARROWS[event.key];
    if (!direction) return;
    event.preventDefault();
    const point = pen.map((at, axis) => Math.min(SIZE, Math.max(0, at + STEP * direction[axis])));
    if (event.shiftKey) {
      drawTo(point);
      finish();
    }
    pen = point;
  };
  const erase = () => {
    strokes.length = 0;
    ink.clearRect(0, 0, SIZE, SIZE);
  };
  return { canvas, erase };
}
