export const testingSettings = {};
