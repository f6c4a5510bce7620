// Times each feature at a usual size and at ten times that. A ratio above 10 means that cost outgrows the job.
// Name groups to run only those: node bench/features.mjs recordings store
const GROUPS = ["recordings", "suites", "clients", "store"];

for (const group of process.argv.length > 2 ? process.argv.slice(2) : GROUPS) {
  console.log(`${group}:`);
  await import(`./features/${group}.mjs`);
}
process.exit();
