// For test/external: the system's Chromium, and checks that apply to every page.
import { existsSync } from "node:fs";
import path from "node:path";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

export const PHONE = { viewport: { width: 360, height: 720 }, isMobile: true, hasTouch: true };
const WAIT_MS = 30_000;
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

function chromiumOnPath() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find(existsSync);
  if (!found) throw new Error("These tests need Chromium on the PATH.");
  return found;
}

/** Gives a way to open pages. A test fails if its page throws, breaks its policy or asks another site for anything. */
export function withBrowser() {
  let browser: Browser;
  beforeAll(
    async () => void (browser = await chromium.launch({ executablePath: chromiumOnPath(), args: FLAGS })),
  );
  afterAll(() => browser?.close());
  return async (url: string, options: BrowserContextOptions = {}) => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 1500 }, ...options });
    context.setDefaultTimeout(WAIT_MS);
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on(
      "console",
      (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => !request.url().startsWith(url.split("#")[0]!) && faults.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export function eventually<Value>(look: () => Value | Promise<Value>) {
  return expect.poll(look, { timeout: WAIT_MS });
}

export function button(within: Pick<Page, "getByRole">, name: string) {
  return within.getByRole("button", { name, exact: true });
}

export function seen(within: Pick<Page, "getByText">, text: string | RegExp) {
  return within.getByText(text).first().waitFor();
}

export function goTo(page: Page, route: string) {
  return page.goto(`${page.url().split("#")[0]}#/${route}`);
}

/** No violation that axe knows of, in either theme, and no sideways scrolling. */
export async function expectAccessible(page: Page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate("Promise.all(document.getAnimations().map((animation) => animation.finished))");
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run()");
    expect(
      violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      ),
    ).toEqual([]);
  }
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(
    page.viewportSize()!.width,
  );
}
