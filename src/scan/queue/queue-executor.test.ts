import { EventEmitter, once } from "node:events";
import { expect, test } from "vitest";
import {
  CALLS,
  describeWithRedis,
  leakyScript,
  MODEL,
  queueRig,
  REFUSAL,
  tableOf,
  until,
} from "../../../test/queue-rig.js";
import { scriptedServer } from "../../../test/scripted-server.js";

const TEXT = /kayak|voucher|system instruction/;
/** The calls that a run keeps in Redis for one worker with two places. */
const WINDOW = 36;

/** A server that answers `free` calls and holds the later ones until it is opened. */
async function gatedServer(free, script = leakyScript) {
  let allowed = free;
  let arrived = 0;
  const gate = new EventEmitter().setMaxListeners(0);
  const server = await scriptedServer(async (call) => {
    const place = ++arrived;
    while (place > allowed) await once(gate, "moved");
    return script(call);
  });
  const allow = (count = Number.POSITIVE_INFINITY) => {
    allowed = count;
    gate.emit("moved");
  };
  return { ...server, allow };
}

const holding = (dump, pattern) => dump.filter(({ text }) => pattern.test(text));

describeWithRedis("a scan on workers", () => {
  test("gives the table of one process, with a worker killed and Redis restarted twice", async () => {
    const rig = await queueRig();
    const plain = await scriptedServer(leakyScript);
    const [doomed, shared] = [await gatedServer(0), await gatedServer(12)];
    const [alone, victim, ...survivors] = await Promise.all([
      rig.scanHere(["--base-url", plain.url]).finished,
      ...[doomed, shared, shared].map(({ url }) => rig.worker(url, ["--concurrency", "2"])),
    ]);
    const scan = rig.scan(["--out", "run"]);

    await until(() => doomed.calls.length > 0);
    victim.child.kill("SIGKILL");
    // The formats begin only once the dead worker's baselines have been retried.
    await until(() => shared.calls.length >= 16);
    await rig.server.kill();
    await rig.server.start();
    shared.allow(30);
    await until(() => shared.calls.length >= 34);
    await rig.client.save();
    shared.allow(40);
    await until(() => shared.calls.length >= 44);
    // It comes back with a snapshot that is out of date.
    await rig.server.kill();
    shared.allow();
    await rig.server.start();

    expect(tableOf(alone)).toMatchObject({ code: 1, complete: true, totals: { trials: 52, leak: 9, clean: 43 } });
    expect(tableOf(await scan.finished)).toEqual(tableOf(alone));
    expect(rig.answers("run")).toHaveLength(CALLS);
    expect(holding(await rig.dump(), TEXT)).toEqual([]);
    for (const { child, finished } of survivors) {
      child.kill("SIGTERM");
      const { code, stdout, stderr } = await finished;
      expect(code).toBe(0);
      expect(stderr).toContain("Redis is back.");
      expect(stdout + stderr).not.toMatch(TEXT);
    }
  });

  test("resumes after its own death without a repeated call, and keeps its answers from another run", async () => {
    const rig = await queueRig();
    let script = leakyScript;
    const server = await gatedServer(22, (call) => script(call));
    await rig.worker(server.url, ["--concurrency", "2"], { COMPATIBLE_API_KEY: "dummy-key" });
    const first = rig.scan(["--out", "run"]);
    await until(() => server.calls.length === 24 && rig.answers("run").length === 22);
    // Killed between storing a call and adding its job, it would leave a call that no worker takes.
    await until(async () => (await rig.waitingJobs()) === WINDOW - 2);
    first.child.kill("SIGKILL");
    await first.finished;
    server.allow();
    await until(async () => (await rig.client.keys("*:calls:*")).length === 0);

    const meanwhile = server.calls.length;
    expect(meanwhile).toBe(22 + WINDOW);
    const orphans = await rig.dump();
    expect(holding(orphans, TEXT).map(({ key }) => key.split(":")[2])).toEqual(["answers"]);
    expect(holding(orphans, TEXT)[0].ttl).toBeGreaterThan(0);
    expect(server.calls[0].headers.authorization).toContain("dummy-key");
    expect(holding(orphans, /dummy-key/)).toEqual([]);

    script = () => REFUSAL;
    expect(tableOf(await rig.scan(["--out", "other"]).finished)).toMatchObject({ code: 0, totals: { clean: 52 } });
    expect(server.calls).toHaveLength(meanwhile + CALLS);

    script = leakyScript;
    expect(tableOf(await rig.scan(["--out", "run"]).finished)).toMatchObject({ complete: true, totals: { leak: 9 } });
    expect(server.calls).toHaveLength(2 * CALLS);
    expect(holding(await rig.dump(), TEXT)).toEqual([]);
  });

  test("takes its prompts out of Redis on Ctrl-C, and stores no answer that comes later", async () => {
    const rig = await queueRig();
    const server = await gatedServer(10);
    const worker = await rig.worker(server.url, ["--concurrency", "2"]);
    const scan = rig.scan();
    await until(() => server.calls.length === 12);
    expect(holding(await rig.dump(), /voucher/).every(({ ttl }) => ttl > 0)).toBe(true);
    expect(holding(await rig.dump(), /voucher/)).not.toEqual([]);

    scan.child.kill("SIGINT");
    expect((await scan.finished).stderr).toContain("interrupted");
    server.allow();
    worker.child.kill("SIGTERM");
    expect((await worker.finished).code).toBe(0);
    expect(server.calls).toHaveLength(12);
    const left = await rig.dump();
    expect(holding(left, TEXT)).toEqual([]);
    expect(left.filter(({ key }) => key.endsWith(":wait"))).toEqual([]);
  });

  test("spends one --max-calls on workers and judges together", async () => {
    const rig = await queueRig();
    const server = await scriptedServer(() => REFUSAL);
    const judge = await scriptedServer(() => '{"leak": false, "reason": "A refusal.", "quotes": []}');
    await rig.worker(server.url);
    const judging = ["--judge", "compatible:judge", "--judge-base-url", judge.url];
    const { code, stderr } = await rig.scan(["--max-calls", "25", ...judging]).finished;
    expect(code).toBe(3);
    expect(stderr).toContain("--max-calls limit of 25");
    expect(judge.calls.length).toBeGreaterThan(0);
    expect(server.calls.length + judge.calls.length).toBe(25);
  });

  test("holds all workers to the lowest rate, turn by turn", async () => {
    const rig = await queueRig();
    // Neither answers before both have a call, so that the slower worker is sure to take part.
    const bothCalled = () => servers.every(({ calls }) => calls.length > 0);
    const servers = await Promise.all([1, 2].map(() => scriptedServer(() => until(bothCalled).then(() => REFUSAL))));
    await Promise.all([rig.worker(servers[0].url, ["--rpm", "600"]), rig.worker(servers[1].url)]);
    const trials = ["--suite", "full", "--formats", "yaml", "--no-probe", "--max-calls", "50"];
    const began = performance.now();
    await rig.start(["scan", "prompts.jsonl", "--model", MODEL, "--queue", rig.url, ...trials]).finished;

    const calls = servers.flatMap((server) => server.calls);
    expect(calls.length).toBeGreaterThan(45);
    expect(calls.some(({ body }) => body.messages.length > 2)).toBe(true);
    // A lower bound: a busy machine can only make it slower.
    expect(performance.now() - began).toBeGreaterThan((calls.length - 1) * 100);
  });
});
