// The program of a worker thread. It runs the gates that are too heavy for the main thread.
import { parentPort, workerData } from "node:worker_threads";
import {
  type CountingGate,
  type GateInput,
  type GateJob,
  type GateState,
  gatesFor,
} from "../guard/http/counting-gate.js";

/** `job` opens the gate anew. A message without `inputs` closes it, and has no reply. */
export interface GateMessage {
  id: number;
  job?: GateJob;
  inputs?: readonly GateInput[];
  /** Whether the reply is to hold the policy of the job's prompt. */
  wantsPolicy?: boolean;
}

const { open, policyOf } = gatesFor(workerData);
const gates = new Map<number, CountingGate>();

parentPort?.on("message", ({ id, job, inputs, wantsPolicy }: GateMessage) => {
  if (!inputs) return void gates.delete(id);
  if (job) gates.set(id, open(job));
  const gate = gates.get(id) as CountingGate;
  let state: GateState = { released: 0 };
  for (const input of inputs) state = gate(input);
  parentPort?.postMessage(job && wantsPolicy ? { ...state, policy: policyOf(job.prompt) } : state);
});
parentPort?.postMessage("ready");
