import { expect, test } from "vitest";
import { startRequest } from "../../src/guard/requests.ts";
import { newRootSpan } from "../../src/guard/run-ids.ts";

const [TRACE, PARENT] = ["ab".repeat(16), "cd".repeat(8)];

test.each([
  [true, `00-${TRACE}-${PARENT}-01`],
  [true, ` 00-${TRACE}-${PARENT}-00\t`],
  [true, `01-${TRACE}-${PARENT}-01-${"later".repeat(50)}`],
  [false, `00-${TRACE}-${PARENT}-01-more`],
  [false, `00-${TRACE}-${PARENT}-01-`],
  [false, `01-${TRACE}-${PARENT}-01more`],
  [false, `ff-${TRACE}-${PARENT}-01`],
  [false, `00-${TRACE.toUpperCase()}-${PARENT}-01`],
  [false, `00-${TRACE}-${"0".repeat(16)}-01`],
  [false, "x".repeat(500)],
])("a traceparent never refuses a run, and is continued only if valid: %s (case %#)", (valid, header) => {
  const { traceId, parentId } = newRootSpan(startRequest.parse({ traceparent: header }).traceparent);
  expect([traceId === TRACE, parentId]).toEqual([valid, valid ? PARENT : undefined]);
});
