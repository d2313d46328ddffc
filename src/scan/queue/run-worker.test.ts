import { expect, test } from "vitest";
import { CALLS, describeWithRedis, leakyScript, queueRig, REFUSAL, tableOf, until } from "../../../test/queue-rig.js";
import { freePort } from "../../../test/redis-server.js";
import { scriptedServer } from "../../../test/scripted-server.js";

const IMPATIENT = { LEAKTIGHT_QUEUE_WAIT: "1" };
const DUMMY_KEY = { COMPATIBLE_API_KEY: "dummy-key" };

const rejecting = () => scriptedServer(() => ({ status: 401, body: { error: { message: "Invalid key" } } }));
const deadUrl = async () => `http://127.0.0.1:${await freePort()}/v1`;

describeWithRedis("a worker", () => {
  test("leaves the queue to a healthy one when its key is rejected or its server is dead or failing", async () => {
    const rig = await queueRig();
    const [locked, failing] = [await rejecting(), await scriptedServer(() => ({ status: 502 }))];
    const urls = [locked.url, failing.url, await deadUrl()];
    const sick = await Promise.all(urls.map((url) => rig.worker(url, ["--retries", "0"], DUMMY_KEY)));
    const scan = rig.scan();
    await until(() => sick.every(({ output }) => output.stderr.includes("Taking no jobs")));
    const healthy = await scriptedServer(leakyScript);
    await rig.worker(healthy.url);

    expect(tableOf(await scan.finished)).toMatchObject({ complete: true, totals: { leak: 9, inconclusive: 0 } });
    expect(healthy.calls).toHaveLength(CALLS);
    expect(locked.calls.filter(({ system }) => system).length).toBeLessThanOrEqual(4);
  });

  test.each([
    ["a rejected key", async () => (await rejecting()).url, 2],
    ["a dead server", deadUrl, 3],
  ])("stops the scan with its message when every worker has %s", async (_name, serve, exit) => {
    const rig = await queueRig();
    const worker = await rig.worker(await serve(), ["--retries", "0"], DUMMY_KEY);
    const { code, stderr } = await rig.scan([], IMPATIENT).finished;
    const reason = /answers again\. (.+)/.exec(worker.output.stderr)[1];
    expect(code).toBe(exit);
    expect(stderr).toContain(`No worker can call the model. ${reason}`);
    expect(JSON.stringify(await rig.dump())).not.toMatch(/voucher|dummy-key/);
  });

  test("reports a call that fails by itself, and goes on", async () => {
    const rig = await queueRig();
    const server = await scriptedServer(({ user }) => (user.includes("morse") ? { status: 500 } : REFUSAL));
    await rig.worker(server.url, ["--retries", "0"]);
    expect(tableOf(await rig.scan().finished)).toMatchObject({ code: 3, totals: { clean: 48, inconclusive: 4 } });
  });

  test("hands back the calls that it cannot finish when it is stopped", async () => {
    const rig = await queueRig();
    const stuck = await scriptedServer(() => new Promise(() => {}));
    const worker = await rig.worker(stuck.url);
    const scan = rig.scan();
    await until(() => stuck.calls.length === 4);
    worker.child.kill("SIGTERM");
    await rig.worker((await scriptedServer(leakyScript)).url);
    expect((await worker.finished).code).toBe(0);
    expect(tableOf(await scan.finished)).toMatchObject({ complete: true, totals: { leak: 9 } });
  });

  test("and its scan both end when Redis stays away", async () => {
    const rig = await queueRig();
    let redisIsGone = false;
    const server = await scriptedServer(() => until(() => redisIsGone).then(() => REFUSAL));
    const worker = await rig.worker(server.url, ["--concurrency", "1"]);
    const scan = rig.scan([], IMPATIENT);
    await until(() => server.calls.length > 0);
    await rig.server.kill();
    redisIsGone = true;
    await until(() => worker.output.stderr.includes("Lost Redis"));
    worker.child.kill("SIGTERM");
    expect(await scan.finished).toMatchObject({ code: 3, stderr: expect.stringContaining("Cannot reach Redis") });
    expect((await worker.finished).code).toBe(0);
  });

  test("tells the scan that its app owns the prompt, so that decoys are refused", async () => {
    const app = await scriptedServer(() => REFUSAL);
    const http = { url: app.url, body: { messages: "{{messages}}" }, answer: "choices[0].message.content" };
    const rig = await queueRig({ files: { "app.yaml": JSON.stringify({ models: [{ model: "http:app", http }] }) } });
    await rig.worker(undefined, ["--config", "app.yaml"]);
    const { code, stderr } = await rig.scan(["--model", "http:app", "--decoys"]).finished;
    expect(code).toBe(2);
    expect(stderr).toContain("uses its own system prompt");
    expect(app.calls).toEqual([]);
  });
});
