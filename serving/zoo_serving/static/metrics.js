// The names and values of a version's metrics, in words.
import { amount, percent } from "./numbers.js";

const WORDS = new Map([["mae", "off by"], ["mse", "MSE"], ["r2", "R²"], ["auc", "AUC"], ["f1", "F1"]]);
const SHARE = /(^|_)(accuracy|coverage|exact_match)$/;
const SCORE = /(^|_)(auc|f1|r2)$/;

export function metricTitle(name) {
  return name.replace(/^test_/, "").split("_").map((word) => WORDS.get(word) ?? word).join(" ");
}

export function metricValue(name, value) {
  if (typeof value !== "number") return "";
  if (SHARE.test(name)) return percent(value);
  return SCORE.test(name) ? value.toFixed(3) : amount(value);
}

// A task puts its main metric first, but a squared error is in no unit that people know.
export function headline(metrics) {
  const name = "test_mae" in metrics ? "test_mae" : Object.keys(metrics)[0];
  return name ? `${metricTitle(name)} ${metricValue(name, metrics[name])}` : "";
}
