import { z } from "zod";
import { nameSchema, quotable } from "../input/schemas.ts";
import { pricesSchema } from "./prices.ts";

const DAY_SECONDS = 86_400;

const portSchema = quotable(z.number().int().min(0).max(65_535));
const textsSchema = z.record(
  nameSchema,
  z.union([z.string(), z.number(), z.boolean()], "This must be text."),
);

const agentSchema = z.strictObject({
  url: nameSchema.optional().describe("Where an HTTP agent takes its input."),
  command: nameSchema.optional().describe("A shell command that reads the input and prints the reply."),
  method: z.enum(["POST", "PUT", "PATCH", "GET"]).optional(),
  headers: textsSchema.optional().describe("Request headers. ${NAME} is read from the environment."),
  body: z.unknown().optional().describe("The JSON request. {{input}} stands for the scenario's input."),
  output_path: nameSchema.optional().describe("Where the reply is in the response: choices.0.text."),
  trace_id_path: nameSchema.optional().describe("Where the trace id is in the response."),
  env: textsSchema.optional().describe("More variables for a command. ${NAME} is read from the environment."),
});

export type AgentSettings = z.infer<typeof agentSchema>;

/** The settings that a flag of the same name overrides. */
export const testingNumbers = {
  concurrency: quotable(z.number().int().min(1).max(1000)).optional().describe("Agent calls at once."),
  timeout: quotable(z.number().gt(0).max(DAY_SECONDS))
    .optional()
    .describe("Seconds to wait for the reply, and then again for the trace."),
  settle: quotable(z.number().min(0).max(DAY_SECONDS))
    .optional()
    .describe("Seconds to wait for more spans once a trace is complete."),
  repeat: quotable(z.number().int().min(1).max(1000)).optional().describe("Attempts for each scenario."),
  otlp_port: portSchema.optional().describe("The port on which spans are received."),
  otlp_grpc_port: portSchema.optional().describe("A second port, for OTLP over gRPC."),
};

export const testingSettings = {
  scenarios: z
    .union([nameSchema, z.array(nameSchema).min(1)])
    .optional()
    .describe("Scenario files or folders."),
  agent: agentSchema.optional().describe("The agent under test."),
  prices: pricesSchema.optional(),
  ...testingNumbers,
};
