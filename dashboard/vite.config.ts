import tailwindcss from "@tailwindcss/vite";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let a proxy put the dashboard under any path.
  base: "./",
  logLevel: "warn",
  plugins: [tailwindcss()],
  build: {
    outDir: "../dist/dashboard",
    emptyOutDir: true,
    modulePreload: false,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    // One script and one style sheet with fixed names, which the HTML reporter puts into its file.
    rolldownOptions: { output: { entryFileNames: "app.js", assetFileNames: "app[extname]" } },
  },
});
