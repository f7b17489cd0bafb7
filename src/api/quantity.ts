const QUANTITY = /^([+-]?[\d.]+)(?:[eE]([+-]?\d+)|([KMGTPE])i|([numkMGTPE]))?$/;
const BINARY_PREFIXES = 'KMGTPE';
const EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/**
 * A Kubernetes quantity in thousandths, rounded up as the scheduler does. client-node's own reader throws on valid ones
 * such as 1.125G. The API server stores no invalid one; it would count as 0.
 */
export function thousandthsOf(quantity: string): number {
  const [, digits, exponent, binary, decimal = ''] = QUANTITY.exec(quantity) ?? [];
  // Shifting the decimal point in the text is exact, where multiplying by 1000 is not.
  const scaled = Number(`${digits}e${Number(exponent ?? EXPONENTS[decimal] ?? 0) + 3}`);
  return Math.ceil(scaled * 1024 ** (binary ? BINARY_PREFIXES.indexOf(binary) + 1 : 0)) || 0;
}
