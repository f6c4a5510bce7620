export const signozSettings = {};
