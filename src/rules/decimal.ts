// Arithmetic on the decimals that people wrote, so that 0.1 + 0.2 fits a budget of 0.3.

interface Decimal {
  digits: bigint;
  exponent: number;
}

function decimalOf(value: number): Decimal {
  const [mantissa = "", power = "0"] = String(value).split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length };
}

export function add(left: number, right: number): number {
  if (Number.isInteger(left) && Number.isInteger(right)) return left + right;
  const [a, b] = [decimalOf(left), decimalOf(right)];
  const exponent = Math.min(a.exponent, b.exponent);
  const scaled = (decimal: Decimal): bigint => decimal.digits * 10n ** BigInt(decimal.exponent - exponent);
  return Number(`${scaled(a) + scaled(b)}e${exponent}`);
}

export function multiply(left: number, right: number): number {
  if (Number.isInteger(left) && Number.isInteger(right)) return left * right;
  const [a, b] = [decimalOf(left), decimalOf(right)];
  return Number(`${a.digits * b.digits}e${a.exponent + b.exponent}`);
}
