export const EXIT = { passed: 0, failed: 1, badInput: 2, inconclusive: 3 } as const;
