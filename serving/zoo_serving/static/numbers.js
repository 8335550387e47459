// Numbers as people read and type them.
const written = (value, options) => value.toLocaleString("en-US", options);

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

// Such as 37,952 or 0.0412. The whole part is never rounded to fit the digits.
export function amount(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-5)) return value.toExponential(digits - 1);
  if (size >= 10 ** digits) return written(value, { maximumFractionDigits: 0 });
  return written(value, { maximumSignificantDigits: digits });
}

const POINT = /^[-+]?([1-9]\d{0,2}([, ']\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?$/i;
const COMMA = /^[-+]?([1-9]\d{0,2}([. ']\d{3})+|\d*)(,\d*)?(e[-+]?\d+)?$/i;

// Takes 1,234.5 and 1.234,5 alike. Throws a question where a comma could mean either.
export function parseNumber(typed) {
  const text = typed.trim().replace("\u2212", "-").replace(/\s/g, " ");
  const readings = [];
  if (POINT.test(text)) readings.push(Number(text.replace(/[, ']/g, "")));
  if (COMMA.test(text)) readings.push(Number(text.replace(/[. ']/g, "").replace(",", ".")));
  if (!/\d/.test(text) || !Number.isFinite(readings[0])) throw new Error("Type a number, such as 8.25.");
  if (readings.length > 1 && text.includes(",")) throw new Error(`Do you mean ${readings.join(" or ")}?`);
  return readings[0];
}
