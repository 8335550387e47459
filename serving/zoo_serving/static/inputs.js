// A control for each type of widget.
import { fields, json, row, seed, slider, text } from "./forms.js";
import { drawing, file, files } from "./uploads.js";

const WIDGETS = { file, drawing, files, text, fields, row, seed, slider };

// What the user has entered. It outlives a control, so that another version or endpoint starts from it.
export const emptyDraft = () => ({ slots: [], cells: new Map() });

// Gives its `nodes`, `read()` for the request or null while there is none, and for JSON an `example` request.
// It calls `send` when the user wants an answer, or has taken the input away.
export function createControl(widget, draft, send) {
  return (WIDGETS[widget.type] ?? json)(widget, draft, send);
}
