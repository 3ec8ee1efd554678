/* Numbers as people read them, in the same forms as on a terminal. */
/* exported format, plural, basename, sum */

function scaled(value, units, factor) {
  let unit = 0;
  while (Math.abs(value) >= factor && unit < units.length - 1) {
    value /= factor;
    unit++;
  }
  return [value, units[unit]];
}

const format = {
  count: value => Math.round(value).toLocaleString("en-US"),
  share: value => (value > 0 && value < 0.0005 ? "<0.1%" : `${(100 * value).toFixed(1)}%`),
  margin: value => `±${(100 * value).toFixed(1)}`,
  flag: value => (value ? "yes" : "no"),
  percent(value) {
    if (value > 0 && value < 0.005) return "<1%";
    return value < 1 && value >= 0.995 ? ">99%" : `${Math.round(100 * value)}%`;
  },
  bytes(value) {
    const [number, unit] = scaled(value, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"], 1024);
    return `${Number(number.toFixed(1))} ${unit}`;
  },
  duration(value) {
    const [number, unit] = scaled(value, ["ns", "µs", "ms", "s"], 1000);
    return value ? `${Number(number.toPrecision(3))} ${unit}` : "0";
  },
};

function plural(count, noun) {
  return `${format.count(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function basename(path) {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
