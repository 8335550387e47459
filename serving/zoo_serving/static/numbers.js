// Numbers as people read them.
const written = (value, options) => value.toLocaleString("en-US", options);

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

// Such as 37,952 or 0.0412. The whole part is never rounded to fit the digits.
export function amount(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-5)) return value.toExponential(digits - 1);
  if (size >= 10 ** digits) return written(value, { maximumFractionDigits: 0 });
  return written(value, { maximumSignificantDigits: digits });
}
